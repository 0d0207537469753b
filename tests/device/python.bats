#!/usr/bin/env bats
# The Python package. Its own tests are in tests/python.

load ../helpers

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

@test "NumPy's arrays, errors, threads and the manual" {
    needs_package pytest
    passes test_host.py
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

@test "a wheel installs the package and the command, which work outside the checkout" {
    needs_package ensurepip,setuptools,wheel
    "$PYTHON" -m venv --system-site-packages env
    env/bin/python -c 'import numpy, setuptools, wheel' || skip "a new environment does not inherit them"
    mkdir -p checkout/src/cli
    cp -R "$ROOT"/{setup.py,pyproject.toml,include,packaging,scripts} checkout
    cp "$ROOT/src/cli/cli.h" checkout/src/cli
    [[ ! -d $ROOT/.deps ]] || ln -s "$ROOT/.deps" checkout/.deps
    PTXRUN_BUILD=$BUILT env/bin/pip -q wheel --no-index --no-deps --no-build-isolation ./checkout
    env/bin/pip -q install --no-index --no-deps --ignore-installed ptxrun-*.whl
    rm -r checkout
    env/bin/ptxrun copy "$ROOT/images/sample.png" copy.png
    pngtool same "$ROOT/images/sample.png" copy.png
    lacks "$(ldd env/bin/ptxrun env/lib/python3*/site-packages/ptxrun/_core*.so)" "$ROOT/.deps"
    PTXRUN_NVRTC=$(ptxrun doctor --json | sed -n 's/.*"nvrtc":{[^}]*"path":"\([^"]*\)".*/\1/p')
    cp "$ROOT/ptx/invert.cu" .
    PTXRUN_NVRTC=$PTXRUN_NVRTC PTXRUN_CACHE_DIR=$PWD/cache env/bin/python -c \
        'import ptxrun; ptxrun.write("out.png", ptxrun.run("invert.cu", "copy.png"))'
    pngtool same "$ROOT/images/gallery/invert.png" out.png
}
