#!/usr/bin/env bats
# Installing and packaging the build under test, its manual, and its completions.
# tests/bare_root.sh tries the same from nothing.

load ../helpers
load ../manual

BUILT=${BUILD:-$ROOT/build}

# A checkout of the test's own, with the build under test and the fetched libraries but no NVRTC.
checkout() {
    mkdir -p checkout/{python,tests,bench,.deps,build}
    cp -R "$ROOT"/{Makefile,include,scripts,packaging} checkout
    (cd "$ROOT" && cp --parents src/cli/cli.h src/cuda/*/*.mk src/library/*.mk python/*.mk "$OLDPWD/checkout")
    cp -R "$BUILT"/{ptxrun,installable,cuda,lib,manual,found.mk} checkout/build
    [[ ! -d $ROOT/.deps/root ]] || ln -s "$ROOT/.deps/root" checkout/.deps
}

# As if 'make deps' had fetched the NVRTC that is in use, with a header that no toolkit has.
fetch_nvrtc() {
    local library
    library=$(ptxrun doctor --json | sed -n 's/.*"nvrtc":{[^}]*"path":"\([^"]*\)".*/\1/p')
    mkdir -p checkout/.deps/cuda/{lib,include}
    ln -s "$library" "${library%/*}"/libnvrtc-builtins.so.* checkout/.deps/cuda/lib
    echo '#define SEVEN 7' >checkout/.deps/cuda/include/fetched.h
}

# Builds nothing, and is not told of the make that runs the tests.
make_only() {
    env -u MAKEFLAGS -u BUILD -u PREFIX -u DESTDIR -u NO_NVRTC make -s -C checkout -o all -o deps "$@"
}

files_in() { (cd "$1" && find . ! -type d ! -name '*.so*' -printf '%m %P\n' | LC_ALL=C sort -k2); }

# works PREFIX
works() {
    local PATH=$1/bin:$PATH
    unset PTXRUN_NVRTC
    exits 0 copy "$ROOT/images/sample.png" copy.png --device cpu
    exits 0 compare "$ROOT/images/sample.png" copy.png
    printf '%s\n' '#include <fetched.h>' '__global__ void k(int *out) { *out = SEVEN; }' >mine.cu
    exits 0 run mine.cu --threads 1 --block 1 --arg out.size=1 --print out --device cpu
    prints_exactly 7
    exits 0 doctor --json
    prints "\"path\":\"$1/lib/ptxrun/cuda/lib/libnvrtc.so"
    # The linker would otherwise take a real libcuda from LD_LIBRARY_PATH.
    echo 'int cudaGetDeviceCount(int *); int main(void) { int n = 0; return cudaGetDeviceCount(&n) ? 9 : 40 + n; }' |
        ${CC:-cc} -x c - -L "$1/lib/ptxrun/exec" -Wl,-rpath-link,"$1/lib/ptxrun/exec" -lcudart -o counts
    exits 41 exec --device cpu -- ./counts
    exits 0 exec -- ldd ./counts
    prints "$1/lib/ptxrun/exec/libcudart.so." "$1/lib/ptxrun/exec/libcuda.so.1"
}

@test "install puts its files under DESTDIR and PREFIX, and uninstall takes only those" {
    checkout
    (umask 077 && make_only install DESTDIR="$PWD/a stage" PREFIX=/opt/x)
    equal "$(files_in 'a stage')" "755 opt/x/bin/ptxrun
644 opt/x/include/ptxrun.h
644 opt/x/lib/libptxrun.a
644 opt/x/lib/pkgconfig/ptxrun.pc
755 opt/x/lib/ptxrun/ptxrun-nvrtc
644 opt/x/share/bash-completion/completions/ptxrun
644 opt/x/share/man/man1/ptxrun.1
644 opt/x/share/zsh/site-functions/_ptxrun"
    equal "$(find 'a stage' -name 'libcuda*' -printf '%y %P\n' | sed 's/[0-9]*$//' | LC_ALL=C sort)" "f opt/x/lib/ptxrun/exec/libcuda.so.
f opt/x/lib/ptxrun/exec/libcudart.so.
f opt/x/lib/ptxrun/exec/libcudart.so.
l opt/x/lib/ptxrun/exec/libcuda.so
l opt/x/lib/ptxrun/exec/libcudart.so"
    mkdir -p 'a stage/opt/x/lib/ptxrun/cuda'
    touch 'a stage/opt/x/lib/ptxrun/'{other,libisal.so.2,cuda/License.txt}
    make_only uninstall DESTDIR="$PWD/a stage" PREFIX=/opt/x
    equal "$(find 'a stage' ! -type d)" 'a stage/opt/x/lib/ptxrun/other'
}

@test "an installation with a fetched NVRTC works when moved, and with the checkout gone" {
    checkout
    fetch_nvrtc
    # shellcheck disable=SC2088 # as a shell that leaves the tilde would pass it
    HOME=$PWD make_only install PREFIX='~/first'
    rm -r checkout
    mv first moved
    works "$PWD/moved"
    lacks "$(ldd moved/bin/ptxrun)" "$ROOT/.deps"
}

# Goes into a checkout in which make may do anything but compile, and finds nothing to fetch.
enter_built_checkout() {
    checkout
    cd checkout || return
    [[ ! -d $ROOT/.deps/cuda ]] || ln -s "$ROOT/.deps/cuda" .deps
    mkdir bin
    printf '#!/bin/sh\nexec %s -o all -o test-programs MAKE=make "$@"\n' "$(command -v make)" >bin/make
    chmod +x bin/make
    unset MAKEFLAGS BUILD PREFIX DESTDIR
    PTXRUN_NVRTC=$(ptxrun doctor --json | sed -n 's/.*"nvrtc":{[^}]*"path":"\([^"]*\)".*/\1/p')
    export PATH=$PWD/bin:$PATH PTXRUN_NVRTC NO_NVRTC=1 NO_ISAL=1 NO_JPEG=1 NO_TIFF=1
}

@test "the README's 'make demo' draws its pictures, and 'make test' runs suites" {
    enter_built_checkout
    cp -R "$ROOT"/{images,ptx} .
    shown README 'make demo'
    pngtool same images/sample.png build/demo/copy.png
    pngtool same images/gallery/invert.png build/demo/negative.png
    (cd "$ROOT" && cp --parents tests/{run.sh,*.supp,unit/expression.c} "$OLDPWD")
    install -D {"$BUILT",build}/tests/unit/expression
    SUITES=expression shown README 'make test'
    prints '== tests/unit/expression.c' ' passed, 0 failed'
}

@test "the page on installing gives a command that works, with its completions" {
    enter_built_checkout
    export HOME=$PWD/home
    shown installing 'make deps'
    lacks "$output" fetching
    shown installing 'make install'
    PATH=$HOME/.local/bin:$PATH shown installing 'ptxrun doctor'
    prints "libraries: $HOME/.local/lib/ptxrun/exec"
    succeeds "$(snippet installing 'bashrc')"$'\ncomplete -p ptxrun'
    prints '-F _ptxrun'
    needs_command zsh
    # shellcheck disable=SC2016 # zsh expands it
    run -0 zsh -fc "$(snippet installing 'zshrc')"$'\n''autoload compinit; compinit -uD; echo $_comps[ptxrun]'
    prints_exactly _ptxrun
}

@test "installing again with NO_NVRTC takes away the earlier copy" {
    checkout
    mkdir -p checkout/.deps/cuda/lib
    touch checkout/.deps/cuda/lib/libnvrtc.so.12
    make_only install PREFIX="$PWD/prefix"
    [[ -f prefix/lib/ptxrun/cuda/lib/libnvrtc.so.12 ]]
    make_only install PREFIX="$PWD/prefix" NO_NVRTC=1
    [[ ! -e prefix/lib/ptxrun/cuda ]]
}

@test "a .deps folder of another user's is passed over" {
    [[ $EUID == 0 ]] || skip "only root can give a folder away"
    checkout
    fetch_nvrtc
    unset PTXRUN_NVRTC
    contains "$(checkout/build/ptxrun doctor)" 'found beside ptxrun'
    chown 54321 checkout/.deps
    lacks "$(checkout/build/ptxrun doctor)" 'found beside ptxrun'
}

@test "the build passes over CUDA headers that are too old, and says why" {
    checkout
    mkdir -p toolkit/include
    touch toolkit/include/{cudaTypedefs,nvrtc}.h
    export CUDA_HOME=$PWD/toolkit
    for version in 11030:11.3 11060:11.6; do
        echo "#define CUDA_VERSION ${version%:*}" >toolkit/include/cuda.h
        contains "$(checkout/scripts/deps.sh check cuda-headers 2>&1)" "of CUDA ${version#*:}, and 11.7 or later"
        lacks "$(checkout/scripts/deps.sh flags)" "$CUDA_HOME"
        run ! cc -E -I toolkit/include -I "$ROOT/src" "$ROOT/src/device/gpu/driver.h" -o /dev/null
        prints "CUDA 11.7 or later"
    done
    echo "#define CUDA_VERSION 11070" >toolkit/include/cuda.h
    contains "$(checkout/scripts/deps.sh flags)" "$CUDA_HOME/include"
}

@test "fetched libraries are found by a compiler that lacks -print-multiarch" {
    triplet=$(cc -print-multiarch) && [[ $triplet ]] || skip "this compiler has no multiarch name to compare with"
    mkdir -p checkout/{scripts,.deps/root/usr/include}
    cp "$ROOT/scripts/deps.sh" checkout/scripts
    # shellcheck disable=SC2016 # the script expands them
    printf '%s\n' '#!/bin/sh' '[ "$1" != -print-multiarch ] && exec cc "$@"' >newer-cc
    chmod +x newer-cc
    contains "$(CC=$PWD/newer-cc checkout/scripts/deps.sh flags)" "-L.deps/root/usr/lib/$triplet "
}

@test "the .deb names what it needs, and works when unpacked" {
    needs_command dpkg-deb
    checkout
    fetch_nvrtc
    deb=checkout/$(DPKG_DEB_COMPRESSOR_TYPE=none make_only deb)
    equal "ptxrun $(dpkg-deb -f "$deb" Version)" "$(ptxrun --version)"
    contains "$(dpkg-deb -f "$deb" Depends)" 'libc6 (>= 2.'
    dpkg-deb -x "$deb" unpacked
    rm -r checkout
    works "$PWD/unpacked/usr"
}

@test "the tarball holds the last commit under a versioned folder" {
    needs_command git
    checkout
    run ! make_only dist
    prints "git checkout"
    git -C checkout init -q
    git -C checkout add Makefile
    git -C checkout -c user.name=ptxrun -c user.email=ptxrun@ptxrun.invalid commit -qm Start
    name=$(ptxrun --version | tr ' ' -)
    make_only dist
    equal "$(tar tf "checkout/build/$name.tar.gz")" "$name/"$'\n'"$name/Makefile"
}

@test "docs/options.md is in step with the table; if not, run 'make docs'" {
    diff "$ROOT/docs/options.md" "$BUILT/manual/options.md"
}

@test "the man page formats with no warning, and has every option of --help" {
    needs_command man
    # A minimised Ubuntu has a stub by that name, and no formatter.
    needs_command groff
    MANWIDTH=80 LC_ALL=C.UTF-8 man --warnings -l "$BUILT/manual/ptxrun.1" >page 2>warnings
    equal "$(cat warnings)" ''
    mapfile -t names < <(for command in copy run bench compare compile inspect; do ptxrun $command --help; done |
        grep -oE -- '--[a-z-]+' | sort -u)
    ((${#names[@]} > 30))
    contains "$(cat page)" "${names[@]}" "$(ptxrun --version)"
}

# offers LINE: what bash's completion gives at the end of LINE.
offers() {
    # shellcheck disable=SC2016 # the inner shell expands it
    COMP_LINE=$1 COMP_POINT=${#1} bash -c '. "$1"; _ptxrun ptxrun "${COMP_LINE##*[ =]}"; printf "%s\n" "${COMPREPLY[@]}"' \
        - "$BUILT/manual/ptxrun.bash" | LC_ALL=C sort | paste -sd' '
}

@test "bash completes commands, a command's own options, values and kernels" {
    touch 'in verse.cu' input.png
    equal "$(offers 'ptxrun comp')" 'compare compile'
    equal "$(offers 'ptxrun copy --vi')" --via
    equal "$(offers 'ptxrun run --vi')" ''
    equal "$(offers 'ptxrun copy --via ')" 'texobj texref'
    equal "$(offers 'ptxrun run --filter=l')" linear
    equal "$(offers 'ptxrun run --arg a=1 -v in')" 'in verse.cu invert'
    equal "$(offers 'ptxrun run blur inve')" ''
    equal "$(offers 'ptxrun run blur input.png --then inve')" invert
}

@test "zsh is given each command's own options" {
    needs_command zsh
    # shellcheck disable=SC2016 # zsh expands it
    run -0 zsh -fc '_arguments() { print -rl -- $@ }; words=(ptxrun copy -) CURRENT=3; . $1' - "$BUILT/manual/ptxrun.zsh"
    prints '*--via=[' ':(texobj texref)' "a folder's files"
    lacks "$output" --then
}

@test "docs/calls.md is in step with the libraries; if not, run 'make docs'" {
    local release='headers of CUDA [0-9]*\.[0-9]*'
    [[ $(grep -o "$release" "$ROOT/docs/calls.md") == $(grep -o "$release" "$BUILT/manual/calls.md") ]] ||
        skip "the page is for other headers"
    diff "$ROOT/docs/calls.md" "$BUILT/manual/calls.md"
}
