#!/usr/bin/env bats
# The commands that the README and the tutorial show, run as they are written.

load ../helpers

# Runs each "$ " line of a page. Each line shown below it must be printed, with ... for anything.
# Only a command whose shown output is an error or a difference may fail.
follow() {
    local line printed='' code=0 commands=0
    cp -r "$ROOT/images" "$ROOT/ptx" .
    mkdir build
    ln -s "$(command -v ptxrun)" build/ptxrun
    while IFS= read -r line; do
        if [[ $line == '$ '* || $line == '```' ]]; then
            equal "$code" 0
            [[ $line == '$ '* ]] || continue
            echo "$line"
            printed=$(bash -c "${line#$ }" 2>&1) || code=$?
            commands=$((commands + 1))
        elif [[ $line != ... ]]; then
            contains "$printed" "${line%...}"
            [[ $line != ptxrun:* && $line != differ:* ]] || { ((code != 0)) && code=0; }
        fi
    done < <(awk '/^```console/ { inside = 1; next } inside { print } /^```$/ { inside = 0 }' "$1")
    ((commands >= 5))
}

@test "the README's commands work" {
    follow "$ROOT/README.md"
}

@test "the tutorial's commands work" {
    awk '/^```$/ { inside = 0 } inside { print } /^```cuda/ { inside = 1 }' "$ROOT/docs/tutorial.md" >vignette.cu
    follow "$ROOT/docs/tutorial.md"
}

@test "the commands of the page on suites work" {
    follow "$ROOT/docs/suites.md"
}
