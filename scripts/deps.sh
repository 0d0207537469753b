#!/bin/sh
# Finds what building and testing need, and fetches what is missing into .deps/, without root.
#
#   deps.sh check NEED...   name what is missing; exit 1 if anything is
#   deps.sh fetch NEED...   fetch what is missing
#   deps.sh flags           print the make variables that use what was found
#
# A NEED is png, isal, jpeg, tiff, cuda-headers, nvrtc, cmocka, bats, or nvrtc-VERSION for another compiler to test.
set -eu
cd "$(dirname "$0")/.."
deps=$PWD/.deps
root=$deps/root
CC=${CC:-cc}
# Debian's name for this machine. Not every clang has the option.
triplet=$($CC -print-multiarch 2>/dev/null) || triplet=$(uname -m)-linux-gnu
libs=$root/usr/lib/$triplet

# CUDA 12's cubins load on every driver from 525 on; CUDA 13's need 580.
nvrtc_wheels="nvidia-cuda-nvrtc-cu12==12.9.86 nvidia-cuda-runtime-cu12==12.9.79
    nvidia-cuda-cccl-cu12==12.9.27 nvidia-cuda-nvcc-cu12==12.9.86"

say() { printf 'deps: %s\n' "$*" >&2; }
die() {
    say "$@"
    exit 1
}

links() {
    printf '#include <%s>\n' setjmp.h stdarg.h stddef.h stdint.h "$1" | {
        cat
        echo 'int main(void) { return 0; }'
    } | $CC -x c - -isystem "$root/usr/include" -L"$libs" "$2" -o /dev/null 2>/dev/null
}

# For the libraries that are opened at run time, of which the build needs only the headers.
declares() {
    printf '#include <stdio.h>\n#include <%s>\nint size = sizeof &%s;\n' "$1" "$2" |
        $CC -x c - -isystem "$root/usr/include" -isystem "$root/usr/include/$triplet" -fsyntax-only 2>/dev/null
}

# src/device/gpu/driver.h uses names that came with CUDA 11.7.
has_cuda_headers() {
    [ -f "$1/cudaTypedefs.h" ] && [ -f "$1/nvrtc.h" ] || return 1
    release=$(awk '$1 == "#define" && $2 == "CUDA_VERSION" { print $3 + 0; exit }' "$1/cuda.h" 2>/dev/null) || return 1
    [ "${release:-0}" -lt 11070 ] || return 0
    say "passing over the headers in $1: they are of CUDA $((release / 1000)).$((release % 1000 / 10)), and 11.7 or later is needed"
    return 1
}

cuda_include() {
    for folder in "$deps/cuda" "${CUDA_HOME:-}" "${CUDA_PATH:-}" "${CONDA_PREFIX:-/nonexistent}"/targets/* \
        /usr/local/cuda /opt/cuda /usr; do
        if [ -n "$folder" ] && has_cuda_headers "$folder/include"; then
            echo "$folder/include"
            return
        fi
    done
    return 1
}

# Once ptxrun is built, it knows best where NVRTC may be.
has_nvrtc() {
    [ -x "${PTXRUN:-}" ] && "$PTXRUN" doctor --json 2>/dev/null | grep -q '"nvrtc":{'
}

has() {
    case $1 in
    png) links png.h -lpng && links zlib.h -lz ;;
    isal) links isa-l/igzip_lib.h -lisal ;;
    jpeg) declares jpeglib.h jpeg_read_icc_profile ;;
    tiff) declares tiffio.h TIFFClientOpen ;;
    cmocka) links cmocka.h -lcmocka ;;
    bats) command -v bats >/dev/null || [ -x "$root/usr/bin/bats" ] ;;
    cuda-headers) cuda_include >/dev/null ;;
    nvrtc) [ -d "$deps/cuda/lib" ] || has_nvrtc ;;
    nvrtc-*) [ -d "$deps/$1/lib" ] ;;
    *) die "unknown need: $1" ;;
    esac
}

describe() {
    case $1 in
    png) echo "libpng's and zlib's development files (Debian and Ubuntu: libpng-dev)" ;;
    cmocka) echo "cmocka (Debian and Ubuntu: libcmocka-dev)" ;;
    cuda-headers) echo "the headers cuda.h and nvrtc.h of CUDA 11.7 or later (set CUDA_HOME to a toolkit)" ;;
    *) echo "$1" ;;
    esac
}

apt_get() {
    apt-get -qq -o Debug::NoLocking=1 -o Dir::State::Lists="$deps/apt/lists" -o Dir::Cache="$deps/apt/cache" \
        -o APT::Sandbox::User="$(id -un)" "$@"
}

# apt downloads the packages and whatever they need that is not installed.
fetch_packages() {
    into=$1
    shift
    command -v apt-get >/dev/null || die "there is no apt here: install $* with your package manager"
    say "fetching $*"
    mkdir -p "$deps/apt/lists/partial" "$deps/apt/cache/archives/partial" "$into"
    # One broken source fails the update, though the others may have all that is needed.
    [ -n "${updated:-}" ] || apt_get update >"$deps/apt/log" 2>&1 || true
    updated=yes
    apt_get install -y --download-only --reinstall --no-install-recommends "$@" >>"$deps/apt/log" 2>&1 ||
        die "apt could not fetch $*: $(tail -n 3 "$deps/apt/log")"
    for package in "$deps"/apt/cache/archives/*.deb; do
        dpkg-deb -x "$package" "$into"
        rm "$package"
    done
}

# Uses the system's pip if there is one, with its configured index; else Debian's, unpacked here.
pip_install() {
    if python3 -m pip --version >/dev/null 2>&1; then
        python3 -m pip install "$@"
        return
    fi
    own=$deps/python
    [ -d "$own/usr/lib/python3/dist-packages/pip" ] || fetch_packages "$own" python3-pip ca-certificates
    python=$(command -v python3 || echo "$own/usr/bin/python3")
    if [ -z "${PIP_CERT:-}" ] && [ ! -f /etc/ssl/certs/ca-certificates.crt ]; then
        cat "$own"/usr/share/ca-certificates/*/*.crt >"$deps/certificates.crt"
        export PIP_CERT="$deps/certificates.crt"
    fi
    LD_LIBRARY_PATH=$own/usr/lib/$triplet:$own/lib/$triplet PYTHONPATH=$own/usr/lib/python3/dist-packages \
        "$python" -m pip install "$@"
}

# Merges the wheels' include and lib folders into one toolkit, which appears whole or not at all.
fetch_wheels() {
    target=$deps/$1
    shift
    say "fetching $*"
    rm -rf "$target.wheels" "$target.new"
    mkdir -p "$target.new/include" "$target.new/lib"
    PIP_ROOT_USER_ACTION=ignore pip_install --quiet --disable-pip-version-check --no-deps --no-compile \
        --only-binary=:all: --target "$target.wheels" "$@" || die "pip could not fetch $*"
    for part in "$target".wheels/nvidia/*; do
        [ ! -d "$part/include" ] || cp -R "$part/include/." "$target.new/include"
        for library in "$part"/lib/libnvrtc.so* "$part"/lib/libnvrtc-builtins.so*; do
            [ ! -f "$library" ] || mv "$library" "$target.new/lib"
        done
    done
    find "$target".wheels/*nvrtc*.dist-info -name License.txt -exec cp {} "$target.new" ';'
    rm -rf "$target.wheels" "$target"
    mv "$target.new" "$target"
}

fetch() {
    # shellcheck disable=SC2086 # the lists of wheels are meant to split
    case $1 in
    png) fetch_packages "$root" libpng-dev zlib1g-dev ;;
    isal) fetch_packages "$root" libisal-dev libisal2 ;;
    jpeg) fetch_packages "$root" libjpeg-dev ;;
    tiff) fetch_packages "$root" libtiff-dev ;;
    cmocka) fetch_packages "$root" libcmocka-dev libcmocka0 ;;
    bats) fetch_packages "$root" bats ;;
    cuda-headers | nvrtc) fetch_wheels cuda $nvrtc_wheels ;;
    nvrtc-11.* | nvrtc-12.*)
        version=${1#nvrtc-}
        fetch_wheels "$1" "nvidia-cuda-nvrtc-cu${version%%.*}==$version.*"
        ;;
    nvrtc-newest) fetch_wheels "$1" nvidia-cuda-nvrtc ;;
    esac
    has "$1" || die "$(describe "$1") is still missing after the fetch"
}

action=${1:-}
[ $# -eq 0 ] || shift
case $action in
check)
    status=0
    for need; do
        has "$need" && continue
        say "missing: $(describe "$need")"
        status=1
    done
    [ $status -eq 0 ] || say "install that, or run 'make deps' to fetch it into .deps/ without root"
    exit $status
    ;;
fetch)
    for need; do has "$need" || fetch "$need"; done
    ;;
flags)
    [ -n "${NO_ISAL:-}" ] || ! has isal || printf '%s\n' 'DEPS_CFLAGS += -DHAVE_ISAL' 'DEPS_LIBS += -lisal'
    [ -n "${NO_JPEG:-}" ] || ! has jpeg || echo 'DEPS_CFLAGS += -DHAVE_JPEG'
    [ -n "${NO_TIFF:-}" ] || ! has tiff || echo 'DEPS_CFLAGS += -DHAVE_TIFF'
    include=$(cuda_include 2>/dev/null || true)
    [ "$include" = /usr/include ] || [ -z "$include" ] || echo "DEPS_CFLAGS += -isystem '$include'"
    if [ -d "$root/usr/include" ]; then
        echo "DEPS_CFLAGS += -isystem .deps/root/usr/include -isystem .deps/root/usr/include/$triplet"
        # Unlike the newer kind of path, this one also serves the libraries that libtiff needs.
        echo "DEPS_LDFLAGS += -L.deps/root/usr/lib/$triplet -Wl,--disable-new-dtags,-rpath,'\$(RPATH)'"
        echo "RPATH = $libs"
    fi
    ;;
*) die "usage: deps.sh check|fetch NEED... | flags" ;;
esac
