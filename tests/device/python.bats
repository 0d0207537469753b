#!/usr/bin/env bats
# The Python package. Its own tests are in tests/python.
# shellcheck disable=SC2030,SC2031 # each test has its own variables

load ../helpers
load ../manual

BUILT=${BUILD:-$ROOT/build}

# needs_package MODULES: sets PYTHON to the interpreter that it was built for, which must have them.
needs_package() {
    [[ -f $BUILT/python/interpreter ]] || skip "'make python' needs Python's headers, NumPy and no sanitizer"
    PYTHON=$(<"$BUILT/python/interpreter")
    "$PYTHON" -c "import $1" 2>/dev/null || skip "$PYTHON lacks one of $1"
}

needs_gpu() { [[ $PTXRUN_DEVICE == gpu ]] || skip "it is for arrays on a GPU"; }

passes() {
    PYTHONPATH=$BUILT/python PYTHONDONTWRITEBYTECODE=1 "$PYTHON" -m pytest -q -p no:cacheprovider \
        --basetemp "$PWD/pytest" "$ROOT/tests/python/$1" "${@:2}"
}

@test "NumPy's arrays, errors and threads" {
    needs_package pytest
    passes test_host.py
}

@test "the manual's snippets work" {
    needs_package pytest
    in_checkout
    { snippet python 'import numpy' && snippet python 'out="bins"' && snippet python 'import pytest'; } >page.py
    echo 'ptxrun.write("turned.png", turned); ptxrun.write("part.png", image[::2, ::-1].copy())' >>page.py
    PYTHONPATH=$BUILT/python "$PYTHON" -B page.py
    reference blur part.png expected.png 384x128 4
    pngtool same expected.png soft.png 1
    contains "$(pngtool type turned.png)" 384x256
}

@test "the manual's snippet for CuPy works, on a card or on stand-ins" {
    if [[ $PTXRUN_DEVICE == gpu ]]; then
        needs_package cupy
    else
        needs_package numpy
        cp "$ROOT/tests/python/stand_in_cupy.py" cupy.py
        export PTXRUN_DRIVER=$BUILT/tests/stand_in_card.so PTXRUN_DEVICE=gpu PTXRUN_NVRTC=none
    fi
    cat >page.py <<END
import ptxrun
image, negative = ptxrun.read("$ROOT/images/sample.png"), ptxrun.read("$ROOT/images/gallery/invert.png")
$(snippet python 'import cupy')
END
    PYTHONPATH=$BUILT/python "$PYTHON" -B page.py
}

@test "arrays on a GPU, through a stand-in for the card and for CuPy" {
    [[ $PTXRUN_DEVICE == cpu ]] || skip "the card is real"
    needs_package pytest
    ARRAYS=stand-in PTXRUN_DRIVER=$BUILT/tests/stand_in_card.so PTXRUN_DEVICE=gpu passes test_gpu.py
}

@test "CuPy's arrays" {
    needs_gpu
    needs_package pytest,cupy
    ARRAYS=cupy passes test_gpu.py
}

@test "PyTorch's tensors" {
    needs_gpu
    needs_package pytest,torch
    ARRAYS=torch passes test_gpu.py
}

# An environment that has NumPy and the build's tools from the system, so that pip needs no network.
offline_env() {
    needs_package ensurepip,setuptools,wheel
    "$PYTHON" -m venv --system-site-packages env
    env/bin/python -c 'import numpy, setuptools, wheel' || skip "a new environment does not inherit them"
    PTXRUN_NVRTC=$(ptxrun doctor --json | sed -n 's/.*"nvrtc":{[^}]*"path":"\([^"]*\)".*/\1/p')
    export PTXRUN_NVRTC PTXRUN_BUILD=$BUILT
}

# A repository of the files that this checkout tracks, as they are now.
repository() {
    needs_command git
    git -C "$ROOT" ls-files -z >tracked || skip "this is no git checkout"
    mkdir checkout
    tar -C "$ROOT" --null -T tracked --ignore-failed-read -c | tar -C checkout -x
    [[ ! ${PTXRUN_BUILD:-} || ! -d $ROOT/.deps ]] || ln -s "$ROOT/.deps" checkout/.deps
    git -C checkout init -q
    git -C checkout add -f .
    git -C checkout -c user.name=ptxrun -c user.email=ptxrun@ptxrun.invalid commit -qm Start
}

works_alone() {
    rm -rf checkout
    env/bin/ptxrun copy "$ROOT/images/sample.png" copy.png
    pngtool same "$ROOT/images/sample.png" copy.png
    lacks "$(ldd env/bin/ptxrun env/lib/python3*/site-packages/ptxrun/_core*.so)" "$ROOT/.deps"
    cp "$ROOT/ptx/invert.cu" .
    PTXRUN_CACHE_DIR=$PWD/cache env/bin/python -c \
        'import ptxrun; ptxrun.write("out.png", ptxrun.run("invert.cu", "copy.png"))'
    pngtool same "$ROOT/images/gallery/invert.png" out.png
}

@test "a wheel installs the package and the command, which work outside the checkout" {
    offline_env
    mkdir -p checkout/src/cli
    cp -R "$ROOT"/{setup.py,pyproject.toml,include,packaging,scripts} checkout
    cp "$ROOT/src/cli/cli.h" checkout/src/cli
    [[ ! -d $ROOT/.deps ]] || ln -s "$ROOT/.deps" checkout/.deps
    env/bin/pip -q wheel --no-index --no-deps --no-build-isolation ./checkout
    env/bin/pip -q install --no-index --no-deps --ignore-installed ptxrun-*.whl
    works_alone
}

@test "so does pip from a git URL" {
    offline_env
    repository
    env/bin/pip -q install --no-index --no-deps --no-build-isolation --ignore-installed "git+file://$PWD/checkout"
    works_alone
}

@test "so does pip from a git URL, building it all, with only NVIDIA's wheels for a toolkit" {
    [[ ${PTXRUN_TEST_NETWORK:-} ]] || skip "it takes minutes and the network; set PTXRUN_TEST_NETWORK=1"
    needs_package ensurepip
    repository
    "$PYTHON" -m venv env
    unset BUILD MAKEFLAGS CUDA_HOME CUDA_PATH PTXRUN_NVRTC LD_LIBRARY_PATH
    env/bin/pip -q install "git+file://$PWD/checkout"
    export VIRTUAL_ENV=$PWD/env
    contains "$(env/bin/ptxrun doctor)" "at $PWD/env/lib/python3"
    works_alone
}
