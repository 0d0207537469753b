#!/usr/bin/env bats

load ../helpers

@test "every link in the manual leads somewhere, and the README lists every page" {
    for page in "$ROOT/README.md" "$ROOT"/docs/*.md; do
        [[ $page == */README.md ]] || contains "$(cat "$ROOT/README.md")" "(docs/${page##*/})"
        while IFS='#' read -r file heading; do
            target=${file:+${page%/*}/$file}
            ls "${target:=$page}"
            [[ -z $heading ]] ||
                contains "$(sed -n 's/^#* //p' "$target" | tr 'A-Z ' 'a-z-' | tr -cd 'a-z0-9\n-')" "$heading"
        done < <(grep -oE '\]\([^):]+\)' "$page" | tr -d ']()')
    done
}
