#!/usr/bin/env bats
# The manual as a whole: all its code is run, and what it links to or names exists.
# shellcheck disable=SC2016,SC2154 # backquotes are Markdown's; bats sets output

load ../helpers
load ../manual

PAGES=("$ROOT/README.md" "$ROOT"/docs/*.md)

@test "a test runs each command and snippet of the manual; see tests/manual.bash" {
    mapfile -t suites < <(grep -lx 'load ../manual' "$ROOT"/tests/{cli,device}/*.bats | grep -v /cli/manual.bats)
    run untaken "${suites[@]}"
    prints_exactly ''
}

# A manual of one page, with each kind of block.
small_manual() {
    ROOT=$PWD
    mkdir docs
    touch README.md
    printf '%s\n' '    echo one |' '        cat' '    echo two' '' '```console' '$ printf "a\nb 3 ms\nc\n"' a 'b 1.5 ms' ... \
        '$ echo three' '```' '```cuda' 'int four;' '' 'int five;' '```' '```' six '```' '```text' 'a -> b' '```' >docs/page.md
}

@test "that check names each piece that is left out, and refuses a pattern that is stale or loose" {
    small_manual
    printf '%s\n' "shown page 'one'" "# shown page 'two'" "x=\$(snippet page 'five')" >suite
    run -0 untaken suite
    prints_exactly 'page.md:3: echo two' 'page.md:6: printf "a\nb 3 ms\nc\n"' 'page.md:10: echo three' 'page.md:18: six'
    echo "shown page 'gone'" >suite
    run -1 untaken suite
    prints "'gone' matches 0 pieces"
    echo "shown page 'echo'" >suite
    run -1 untaken suite
    prints "'echo' matches 3 pieces"
}

@test "a command must exit as expected, and print what is shown and no more" {
    small_manual
    shown page 'printf'
    run ! shown page 'one' 1
    run ! shown page 'three'
    run ! reads_as $'a\nc' $'a\nb\nc'
    run ! reads_as 'a [bc] *' 'a b d'
    run ! reads_as 'a ...' $'a b\nc'
    run ! reads_as $'...\nb' 'ab'
}

@test "every link leads somewhere, and the README lists every page" {
    for page in "${PAGES[@]}"; do
        [[ $page == */README.md ]] || contains "$(cat "$ROOT/README.md")" "(docs/${page##*/})"
        while IFS='#' read -r file heading; do
            target=${file:+${page%/*}/$file}
            ls "${target:=$page}"
            [[ -z $heading ]] ||
                contains $'\n'"$(sed -n 's/^#* //p' "$target" | tr 'A-Z ' 'a-z-' | tr -cd 'a-z0-9\n-')"$'\n' $'\n'"$heading"$'\n'
        done < <(grep -oE '\]\([^):]+\)' "$page" | tr -d ']()')
    done
}

# named PATTERN: those words of the `spans` in the manual's prose. There must be some.
named() {
    grep -ohE '`[^`]+`' "${PAGES[@]}" | grep -oP -- "$1" | sort -u | grep .
}

@test "each option, variable, make target and file that the prose names exists" {
    words=$(named '(?<=^`|^`run |^`exec |^`bench |^`inspect )--[a-z][-a-z]*')
    for option in $words; do
        grep -qE -- "[\` \"]${option}[\` \",]" "$ROOT"/{docs/options.md,bench/peers.py} || equal "no $option" "$option"
    done
    words=$(named '\bPTXRUN_[A-Z0-9_]+')
    for variable in $words; do
        grep -rqw "$variable" "$ROOT"/{src,tests,setup.py} || equal "no $variable" "$variable"
    done
    words=$(named '(?<=[` ]make )[a-z]+')
    for target in $words; do
        grep -q "^$target:" "$ROOT"/{Makefile,python/python.mk,tests/fuzz/fuzz.mk} || equal "no $target" "$target"
    done
    words=$(named '(?<=[` ])(bench|docs|images|packaging|ptx/(examples|prelude|programs)|scripts|src|tests)/[-\w/]+\.\w+')
    for file in $words; do ls "$ROOT/$file"; done
}
