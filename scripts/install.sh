#!/bin/sh
# Usage: install.sh install BUILD_FOLDER | uninstall | libraries BUILD_FOLDER TO_FOLDER
# Reads DESTDIR and PREFIX. With NO_NVRTC set, a fetched NVRTC is left out.
set -eu
cd "$(dirname "$0")/.."
umask 022

prefix=${PREFIX-/usr/local}
# Not every shell expands the tilde in "make PREFIX=~/.local".
case $prefix in \~ | \~/*) prefix=$HOME${prefix#\~} ;; esac
root=${DESTDIR:-}$prefix
own=$root/lib/ptxrun

# each ACTION: calls it with each file's mode, its path in the build, and its place.
each() {
    "$1" 755 installable/ptxrun bin/ptxrun
    "$1" 644 installable/libptxrun.so.0 lib/libptxrun.so.0
    "$1" 644 lib/libptxrun.a lib/libptxrun.a
    "$1" 755 lib/ptxrun/ptxrun-nvrtc lib/ptxrun/ptxrun-nvrtc
    "$1" 644 manual/ptxrun.1 share/man/man1/ptxrun.1
    "$1" 644 manual/ptxrun.bash share/bash-completion/completions/ptxrun
    "$1" 644 manual/ptxrun.zsh share/zsh/site-functions/_ptxrun
}

put() {
    install -D -m "$1" -- "$build/$2" "$root/$3" || {
        echo "install: run this with sudo, or add PREFIX=~/.local" >&2
        exit 1
    }
}

remove() { rm -f -- "$root/$3"; }

# By name, since the folder might be a checkout.
remove_own() {
    rm -f -- "$root/include/ptxrun.h" "$root/lib/libptxrun.so" "$root/lib/pkgconfig/ptxrun.pc"
    rm -rf -- "$own/cuda" "$own"/lib*.so.* "$own"/exec/libcuda*.so*
    for folder in "$own/exec" "$own"; do
        [ ! -d "$folder" ] || rmdir --ignore-fail-on-non-empty -- "$folder"
    done
}

# They have the names of NVIDIA's, so only the programs that exec starts may find them.
put_exec_libraries() {
    for library in "$build"/cuda/libcuda*.so.*; do
        put 644 "cuda/${library##*/}" "lib/ptxrun/exec/${library##*/}"
    done
    cp -P -- "$build"/cuda/libcuda*.so "$own/exec"
}

# The names of the libraries that the program loads, at its start or for a JPEG or a TIFF.
library_names() {
    ldd "$build/ptxrun" | awk '$2 == "=>" { print $1 }'
    for opened in .deps/root/usr/lib/*/libjpeg.so.* .deps/root/usr/lib/*/libtiff.so.*; do
        [ -L "$opened" ] || continue
        echo "${opened##*/}"
        LD_LIBRARY_PATH=${opened%/*} ldd "$opened" | awk '$2 == "=>" { print $1 }'
    done
}

# Those of them that were fetched.
put_libraries() {
    for name in $(library_names); do
        for library in .deps/root/usr/lib/*/"$name"; do
            [ ! -f "$library" ] || install -D -m 644 -- "$library" "$own/$name"
        done
    done
}

# The static library needs what the shared one does, by full names: a fetched one has no other.
put_development_files() {
    install -D -m 644 -- include/ptxrun.h "$root/include/ptxrun.h"
    ln -sf libptxrun.so.0 "$root/lib/libptxrun.so"
    mkdir -p -- "$root/lib/pkgconfig"
    needed=$(objdump -p "$root/lib/libptxrun.so.0" | awk '$1 == "NEEDED" && $2 ~ /^lib(png|z\.|isal)/ { printf " -l:%s", $2 }')
    sed -e "s/@VERSION@/$(sed -n 's/^#define PTXRUN_VERSION "\(.*\)"$/\1/p' src/cli/cli.h)/" -e "s/ @NEEDED@/$needed/" \
        packaging/ptxrun.pc.in >"$root/lib/pkgconfig/ptxrun.pc"
}

put_nvrtc() {
    mkdir -p -- "$own"
    cp -RL -- .deps/cuda "$own/cuda"
    chmod -R a-x,u=rwX,go=rX -- "$own/cuda"
}

case ${1:-}:$# in
install:2)
    build=$2
    each put
    # Earlier copies would be found ahead of the libraries that this build uses.
    remove_own
    put_exec_libraries
    put_libraries
    put_development_files
    [ -n "${NO_NVRTC:-}" ] || [ ! -d .deps/cuda/lib ] || put_nvrtc
    echo "installed $root/bin/ptxrun"
    ;;
libraries:3)
    build=$2 own=$3
    put_libraries
    ;;
uninstall:1)
    each remove
    remove_own
    ;;
*)
    echo "usage: install.sh install BUILD_FOLDER | uninstall" >&2
    exit 2
    ;;
esac
