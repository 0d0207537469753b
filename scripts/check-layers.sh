#!/bin/sh
# A folder of src/ may include only the folders before it, and only src/cli may print or exit.
# The code of three child processes, NVRTC's, the demangler's and a worker, may end them with _exit.
# Each further rule is in the words of its complaint. That on globals needs a build.
# Usage: check-layers.sh [SOURCE_FOLDER [BUILD_FOLDER]]
set -eu
export LC_ALL=C
build=${2:+$(realpath "$2")}
cd "${1:-$(dirname "$0")/../src}"
status=0
allowed=

complain() {
    [ -n "$2" ] || return 0
    printf '%s:\n%s\n' "$1" "$2" >&2
    status=1
}

# Prints FILE:LINE, a tab, a kind, a tab and the text, for each piece of the C files below the
# arguments. The kinds are code, string, and setting for a string that names one. Comments go.
pieces() {
    # shellcheck disable=SC2016 # awk expands it
    find "$@" -name '*.[ch]' -exec awk '
        function put(kind, text) { printf "%s:%d\t%s\t%s\n", FILENAME, FNR, kind, text }
        {
            rest = (in_comment ? "/*" : "") $0
            in_comment = 0
            while (match(rest, /"([^"\\]|\\.)*"|\047([^\047\\]|\\.)*\047|\/[\/*]/)) {
                token = substr(rest, RSTART, RLENGTH)
                put("code", substr(rest, 1, RSTART - 1))
                before = before substr(rest, 1, RSTART - 1)
                rest = substr(rest, RSTART + RLENGTH)
                if (token ~ /^"/)
                    put(before ~ /(^|[^_A-Za-z])SETTING(_TO)?\( *$/ ? "setting" : "string",
                        substr(token, 2, length(token) - 2))
                before = ""
                if (token == "/*") in_comment = !index(rest, "*/")
                if (token == "//" || in_comment) rest = ""
                else if (token == "/*") rest = substr(rest, index(rest, "*/") + 2)
            }
            put("code", rest)
            before = rest
        }' {} +
}

# Those between the files of one folder, as pairs for tsort. A header and its source count as one.
includes() {
    grep -r --include='*.[ch]' '^#include "' -- * | sed -nE 's|^(.*/)([^/]*)\.[ch]:#include "\1([^/]*)\.h".*|\1\2 \1\3|p'
}

# Other programs have flags of the same names: NVRTC, nvcc, the C++ compiler and ulimit.
spelt_flags() {
    pieces "$@" | awk -F '\t' -v flags="$flags" '$2 == "string" {
        text = " " $3 " "
        gsub(/\\./, " ", text)
        gsub(/\/\/ ptxrun: .*|nvcc -[^\047);]*|ulimit -v/, "", text)
        is_for_nvrtc = $1 ~ /^compile\// && $3 ~ /^(-[DILlo](%s|:.*)?|--no-cache)$/
        if (!is_for_nvrtc && text ~ "[^-_A-Za-z0-9](" flags ")[^-_A-Za-z0-9]") print $1 ": " $3
    }'
}

# -D, -I, -l and -L have no long flag to take a name from. "%s" is a name that is chosen at run time.
unknown_settings() {
    pieces ./* | awk -F '\t' -v flags="$flags|--define|--include|--library|--library-folder|--%s" \
        '$2 == "setting" && "--" $3 !~ "^(" flags ")$" { print $1 ": " $3 }'
}

# FILE: NAME for each variable. Tables of pointers are in .data.rel.ro, which the loader protects.
# Names that start with a dot or two underscores are the compiler's own, as for a sanitizer.
variables() {
    find -- * -name '*.c' | sed 's/c$/o/' | {
        cd "$build/src" && xargs nm -A -f sysv
    } | tr -d ' ' | awk -F '[|:]' '
        $8 ~ /^(\.[lst]?(data|bss)|\*COM\*)/ && $8 !~ /^\.data\.rel\.ro/ && $2 !~ /^(\.|__|\$)/ {
            print substr($1, 1, length($1) - 1) "c: " $2
        }'
}

for layer in base image ptx analysis compile device capture plan engine report jobs cuda cli library; do
    allowed=$allowed${allowed:+|}$layer
    complain "$layer reaches the wrong way" "$(grep -rn '^#include "' $layer | grep -vE "\"($allowed)/" || true)"
    [ $layer = cli ] || complain "$layer prints or exits" \
        "$(grep -rnE '(^|[^_[:alnum:]"])(f?printf|f?puts|perror|_?exit|abort)\(' $layer | grep -vE '//.*\(' |
            grep -vE '^(compile/nvrtc_server|ptx/demangle|engine/worker)\.c:[0-9]+: +_exit\(0\);$' || true)"
done
complain "a folder has no place in the order" "$(find . -mindepth 1 -maxdepth 1 | grep -vE "^\./($allowed)$" || true)"
complain "the CPU and the GPU know of each other" \
    "$(grep -rn '"device/gpu/' device/cpu || true; grep -rn '"device/cpu/' device/gpu || true)"
complain "includes go round in a circle" "$(includes | tsort 2>&1 >/dev/null || true)"

flags=$(pieces cli/options.c | awk -F '\t' '$2 == "string" && $3 ~ /^(-[A-Za-z]|--[a-z][-a-z]*)$/ { print $3 }' |
    paste -sd '|' -)
[ -n "$flags" ] || complain "the table of options has no flags" cli/options.c
# shellcheck disable=SC2046 # the folders' names have no spaces
set -- $(echo "${allowed%|cli|library}" | tr '|' ' ')
complain "Cli is used outside cli" "$(grep -rnw Cli "$@" || true)"
complain "a flag is spelt outside cli; use SETTING" "$(spelt_flags "$@" library)"
complain "a setting is no option's" "$(unknown_settings)"

if [ -n "$build" ]; then
    complain "a source has no object" \
        "$(find -- * -name '*.c' | while read -r file; do [ -f "$build/src/${file%c}o" ] || echo "$file"; done)"
    found=$(variables)
    # Objects for link-time optimisation have no sections yet.
    [ -n "$found" ] || echo "skipped: these objects do not show their variables"
    # CUDA's calls take no context, so its libraries keep their state in variables called the_*.
    complain "writable data outside signal handling" \
        "$(printf '%s\n' "$found" | grep -vE '^(cli/signals\.c: .*|cuda/.*: the_[a-z_]+|engine/worker\.c: worker_id|base/output\.c: slots(\.[0-9]+)?)$' || true)"
fi
exit $status
