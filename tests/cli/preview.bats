#!/usr/bin/env bats
# Pictures in the terminal, seen through a pseudo-terminal.

load ../helpers

# shown TERM COMMAND: on a terminal of 20 columns and 12 lines.
shown() {
    needs_command script
    run env -u TMUX -u STY -u KITTY_WINDOW_ID -u TERM_PROGRAM TERM="$1" PTXRUN_DEVICE=cpu script -qec "stty cols 20 rows 12; $2" /dev/null
}

@test "half blocks hold two rows a line, in true colour" {
    pngtool make in.png 1x3 rgb8 255,0,0,0,255,0,1,2,3
    shown xterm 'ptxrun run invert in.png --preview'
    prints_exactly $'\e[38;2;0;255;255;48;2;255;0;255m▀\e[0m\r' $'\e[38;2;254;253;252m▀\e[0m\r'
    shown xterm 'NO_COLOR=1 ptxrun run invert in.png --preview'
    prints_exactly $'*\r' $'@\r'
}

@test "a large picture is shrunk to the window" {
    pngtool make in.png 400x100 r8 0,200
    shown xterm 'ptxrun run invert in.png --preview'
    equal "${#lines[@]}" 3
    equal "$(grep -o '155;155;155m▀' <<<"${lines[0]}" | wc -l)" 20
}

@test "kitty gets a PNG, in chunks" {
    pngtool make in.png 60x50 rgb8 random
    shown xterm-kitty 'ptxrun run copy in.png --preview'
    prints $'\e_Ga=T,f=100,q=2,m=1;' $'\e_Gm=0;'
    sed -E $'s/\e_G[^;]*;//g; s/\e\\\\//g; s/\r//' <<<"$output" | base64 -d >shown.png
    pngtool same in.png shown.png
}

@test "one different pixel shows in a shrunken comparison" {
    pngtool make a.png 400x1 r8 0
    pngtool make b.png 400x1 r8 "$(printf '0,%.0s' {1..399})1"
    shown xterm 'ptxrun compare a.png b.png --preview'
    equal "$status" 1
    prints '255;0;0m▀' differ
}

@test "with no terminal there is a warning, and no picture" {
    pngtool make in.png 1x1 r8 0
    exits 0 run invert in.png --preview --device cpu
    says "needs a terminal"
    prints_exactly
}

@test "inside tmux or screen, kitty gets half blocks too" {
    pngtool make in.png 1x1 r8 0
    for variable in TMUX STY; do
        shown xterm-kitty "$variable=1 ptxrun run invert in.png --preview"
        prints ▀
    done
}
