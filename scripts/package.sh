#!/bin/sh
# Makes the source tarball, or a Debian package of the build, in the build folder.
# Usage: package.sh dist|deb BUILD_FOLDER
set -eu
cd "$(dirname "$0")/.."
umask 022
version=$(sed -n 's/^#define PTXRUN_VERSION "\(.*\)"$/\1/p' src/cli/cli.h)

die() {
    echo "package: $*" >&2
    exit 1
}

make_dist() {
    [ -e .git ] || die "a tarball is made from a git checkout, and this is not one"
    git diff --quiet HEAD || echo "package: the tarball holds the last commit, without your changes" >&2
    made=$build/ptxrun-$version.tar.gz
    git -c tar.umask=022 archive --prefix="ptxrun-$version/" -o "$made" HEAD
}

# Those of the system's libraries that the binary loads, at its start or for a JPEG or a TIFF.
system_libraries() {
    {
        ldd "$usr/bin/ptxrun" | awk '$2 == "=>" { print $3 }'
        "$usr/bin/ptxrun" doctor --json | grep -oE '/[^"]*/lib(jpeg|tiff)\.so[.0-9]*' || true
        for fetched in "$usr"/lib/ptxrun/*.so.*; do
            [ ! -f "$fetched" ] || LD_LIBRARY_PATH=$usr/lib/ptxrun ldd "$fetched" | awk '$2 == "=>" { print $3 }'
        done
    } | grep -v /lib/ptxrun/
}

# Their packages, no older than those it was built with.
depends() {
    owners=
    for library in $(system_libraries | sort -u); do
        # dpkg may know a library under /lib or under /usr/lib.
        owner=$(dpkg-query -S "${library#/usr}" "/usr${library#/usr}" 2>/dev/null | sed -n '1s/: .*//p')
        [ -n "$owner" ] || die "ptxrun is linked with $library, which belongs to no package"
        owners="$owners $owner"
    done
    # shellcheck disable=SC2086 # the list is meant to split
    dpkg-query -W -f '${Package} (>= ${Version})\n' $owners | sed 's/-[^-]*)$/)/' | sort -u | paste -sd, | sed 's/,/, /g'
}

# The fetched packages of the libraries that go with it, by Debian's rule for their names.
copied_packages() {
    for library in "$usr"/lib/ptxrun/*.so.*; do
        name=$(basename "$library" | sed 's/\.so\..*//' | tr '[:upper:]' '[:lower:]')
        for folder in .deps/root/usr/share/doc/"$name"*[0-9]*; do
            case $folder in *-dev | */libpng* | */libisal*) ;; *) basename "$folder" ;; esac
        done
    done | sort -u
}

# What was fetched is linked in or copied, so its notices go along.
copyright() {
    echo "Copyright the ptxrun project. It has no licence yet."
    for package in libpng-dev zlib1g-dev libisal-dev $(copied_packages); do
        notice=.deps/root/usr/share/doc/$package/copyright
        [ ! -f "$notice" ] || printf '\nFrom %s:\n\n%s\n' "$package" "$(cat "$notice")"
    done
    [ ! -d "$usr/lib/ptxrun/cuda" ] || printf '\n%s\n' "/usr/lib/ptxrun/cuda is NVIDIA's, under the License.txt there."
}

changelog() {
    printf 'ptxrun (%s) unstable; urgency=medium\n\n  * Version %s.\n\n -- %s  %s\n' "$version" "$version" \
        "$(sed -n 's/^Maintainer: //p' packaging/control.in)" "$(date -Ru -d "@${SOURCE_DATE_EPOCH:-$(date +%s)}")"
}

make_deb() {
    command -v dpkg-deb >/dev/null || die "dpkg-deb is missing; use 'make install' on this system"
    architecture=$(dpkg --print-architecture)
    stage=$(mktemp -d)
    trap 'rm -rf "$stage"' EXIT
    chmod 755 "$stage"
    usr=$stage/usr
    DESTDIR=$stage PREFIX=/usr scripts/install.sh install "$build" >/dev/null

    needs=$(depends)
    strip --remove-section=.comment "$usr/bin/ptxrun"
    strip --remove-section=.comment --strip-unneeded "$usr"/lib/ptxrun/exec/*.so.* "$usr/lib/libptxrun.so.0" \
        "$usr/lib/ptxrun/ptxrun-nvrtc"
    strip --strip-debug "$usr/lib/libptxrun.a"
    gzip -9n "$usr/share/man/man1/ptxrun.1"
    mv "$usr/share/zsh/site-functions" "$usr/share/zsh/vendor-completions"
    mkdir -p "$usr/share/doc/ptxrun" "$stage/DEBIAN"
    copyright >"$usr/share/doc/ptxrun/copyright"
    changelog | gzip -9n >"$usr/share/doc/ptxrun/changelog.gz"

    sed -e "s/@VERSION@/$version/" -e "s/@ARCHITECTURE@/$architecture/" -e "s/@DEPENDS@/$needs/" \
        -e "s/@SIZE@/$(du -sk --apparent-size "$usr" | cut -f1)/" packaging/control.in >"$stage/DEBIAN/control"
    (cd "$stage" && find usr -type f -exec md5sum {} + | sort -k2 >DEBIAN/md5sums)
    made=$build/ptxrun_${version}_$architecture.deb
    dpkg-deb --root-owner-group --build "$stage" "$made" >/dev/null
}

[ $# -eq 2 ] || die "usage: package.sh dist|deb BUILD_FOLDER"
build=$2
mkdir -p "$build"
case $1 in
dist) make_dist ;;
deb) make_deb ;;
*) die "there is no package called $1" ;;
esac
echo "$made"
