#!/usr/bin/env bats
# The commands that the README and the tutorial show, run as they are written.

load ../helpers
load ../manual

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
