#!/bin/sh
# Writes the C file that embeds the given files, to standard output. Names lose a leading ptx/.
# Usage: embed.sh BUILD_ID FILE...
set -eu
build_id=$1
shift

printf '#include "compile/assets.h"\n#include "compile/build.h"\n\n'
printf 'const char ptxrun_build_id[] = "%s";\n\n' "$build_id"
index=0
for file; do
    printf 'static const unsigned char text%d[] = {\n' "$index"
    od -An -v -tu1 "$file" | sed 's/[0-9][0-9]*/&,/g'
    printf '0};\n'
    index=$((index + 1))
done
printf '\nconst Asset assets[] = {\n'
index=0
for file; do
    printf '    {"%s", (const char *)text%d},\n' "${file#ptx/}" "$index"
    index=$((index + 1))
done
printf '    {NULL, NULL},\n};\n'
