#!/usr/bin/env bats
# --report, in a real browser, and --junit.

load ../helpers
load ../manual

# browse PAGE: does the steps on standard input, leaving what they print in $output.
browse() {
    needs_command chromium
    needs_command python3
    output=$(python3 -X utf8 "$ROOT/tests/tools/browser.py" "$1")
}

# cases FILE: the suite's counts and a line for each case, as an XML parser reads them.
cases() {
    needs_command python3
    output=$(python3 -X utf8 -c '
import sys, xml.etree.ElementTree as xml
suite = xml.parse(sys.argv[1]).find("testsuite")
print(*(suite.get(count) for count in ("tests", "failures", "errors")))
for case in suite.findall("testcase"):
    print(case.get("name"), *(problem.tag + ": " + problem.get("message") for problem in case))' "$1")
}

# pair NAME SIZE TYPE VALUES_A VALUES_B
pair() {
    mkdir -p a b
    pngtool make "a/$1" "$2" "$3" "$4"
    pngtool make "b/$1" "$2" "$3" "$5"
}

mixed() {
    pair 1-same.png 2x1 r8 5 5
    pair 2-near.png 2x1 r8 5 5,6
    pair 3-off.png 2x1 r8 5 5,9
    pair 4-far.png 2x1 r8 5 5,105
    pair 5-size.png 2x1 r8 5 5
    pngtool make b/5-size.png 3x1 r8 5
    pngtool make a/6-lone.png 1x1 r8 5
    pair 7-bad.png 1x1 r8 5 5
    echo junk >b/7-bad.png
}

@test "the page lists the worst first, and the list can be walked and filtered" {
    mixed
    exits 2 compare a b --tolerance 1 --report r.html
    browse r.html <<'EOF'
text #summary, #list button, #name
colour .9 .5 #pane-map canvas
key j
text #name, #channels tr:last-child
click .5 .5 #list li:nth-child(6) button
colour .9 .5 #pane-map canvas
click .5 .5 #filter
key f
text #list li:not([hidden]) span
EOF
    # The SSIM is (1 + (2 * 5 * 105 + 2.55^2) / (5^2 + 105^2 + 2.55^2)) / 2.
    prints_exactly "4 different, 2 matching, 1 failed" "7-bad.png error not compared" \
        "6-lone.png missing only in A" "5-size.png size 2×1 and 3×1" "4-far.png differs 1 off, RMSE 70.71" \
        "3-off.png differs 1 off, RMSE 2.828" "2-near.png match 0 off, RMSE 0.7071" \
        "1-same.png match identical" 5-size.png 255,0,255 4-far.png "grey 1 100 70.71 11.14 0.54778" \
        90,150,255 4-far.png 3-off.png
}

@test "side by side, the slider and the map draw the right pixels, and zoom and drag move them" {
    pair x.png 2x1 rgb8 10,20,30,200,100,0 10,20,30,0,100,200
    exits 1 compare a/x.png b/x.png --report r.html --diff diff.png
    holds diff.png "195,195,195 255,172,0"
    browse r.html <<'EOF'
colour .55 .4 #pane-a canvas
colour .55 .4 #pane-b canvas
click .5 .5 [value=map]
colour .45 .4 #pane-map canvas
colour .55 .4 #pane-map canvas
click .5 .5 [value=slider]
colour .55 .4 #pane-both canvas
drag .5 .5 .9 .5 #split
colour .55 .4 #pane-both canvas
hover .45 .5 #pane-both canvas
text #zoom, #pixel th:first-child
click .5 .5 #out
click .5 .5 #out
wheel .5 .5 #pane-both canvas
text #zoom
drag .55 .5 .25 .5 #pane-both canvas
hover .15 .5 #pane-both canvas
hover .25 .5 #pane-both canvas
text #pixel th:first-child
click .5 .5 #fit
text #zoom
EOF
    prints_exactly 200,100,0 0,100,200 195,195,195 255,172,0 0,100,200 200,100,0 25600% "Pixel 0,0" \
        12800% "Pixel 1,0" 25600%
}

@test "a pixel's values are the true samples, at any depth and under alpha 0" {
    pair clear.png 2x1 rgba8 1,2,3,0 1,2,3,0,201,2,3,0
    pair deep.png 2x2 r16 4096 4096,4096,4096,4097
    npy a/float.npy f4 1 2 '\xcd\xcc\xcc\x3d\0\0\xc0\x7f'
    npy b/float.npy f4 1 2 '\xce\xcc\xcc\x3d\0\0\x20\xc0'
    npy a/long.npy i8 1 1 '\0\0\0\0\0\0\x20\0'
    npy b/long.npy i8 1 1 '\x01\0\0\0\0\0\x20\0'
    npy a/mixed.npy f2 1 1 '\0\x38'
    npy b/mixed.npy u1 1 1 '\x80'
    exits 1 compare a b --report r.html
    browse r.html <<'EOF'
text #name, #pixel tr:last-child
hover .25 .5 #pane-b canvas
text #pixel tr:last-child
key j
text #name, #pixel tr:nth-child(2), #pixel tr:last-child
eval $('#show').value = 'colour', $('#show').dispatchEvent(new Event('change'))
colour .55 .4 #pane-b canvas
key j
text #name, #pixel tr:last-child
key j
text #name, #pixel tr:last-child
key j
hover .25 .4 #pane-a canvas
click .5 .5 #worst
text #name, #zoom, #pixel tr
EOF
    prints_exactly float.npy "grey NaN -2.5 ∞" "grey 0.1 0.10000001 0.0000019" \
        clear.png "red 1 201 200" "alpha 0 0 0" True 201,2,3 \
        long.npy "grey 9007199254740992 9007199254740993 1" mixed.npy "grey 0.5 128 0.5" \
        deep.png 6400% "Pixel 1,1 A B Error (0..255)" "grey 4096 4097 0.003891"
}

@test "the page has the command's own errors for signed integers, booleans and huge doubles" {
    mkdir a b
    npy a/1.npy f8 1 2 '\0\0\0\0\0\0\xf8\x7f\0\0\0\0\0\0\0\0'
    npy b/1.npy f8 1 2 '\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0'
    npy a/2.npy f8 1 1 '\0\0\0\0\0\0\xe0\x7f'
    npy b/2.npy f8 1 1 '\0\0\0\0\0\0\xd0\x7f'
    npy a/3.npy i1 1 1 '\xff'
    npy b/3.npy u1 1 1 '\xff'
    npy a/4.npy b1 1 1 '\1'
    npy b/4.npy b1 1 1 '\0'
    exits 1 compare a b --tolerance inf --report r.html
    browse r.html <<'EOF'
text #name, #pixel .off
key j
text #pixel tr:last-child td:last-child
key j
text #pixel tr:last-child
key j
text #pixel tr:last-child
EOF
    prints_exactly 1.npy ∞ 1e+308 "grey -1 255 256" "grey 1 0 255"
}

@test "the page shows the frame that differs, and a difference in their number" {
    mkdir a b
    for value in 1 9; do pngtool make $value.png 1x1 r8 $value; done
    pngtool animate a/frame.png {1,1}.png:0,0,0,0
    pngtool animate b/frame.png {1,9}.png:0,0,0,0
    cp a/frame.png a/count.png
    cp 1.png b/count.png
    exits 1 compare a b --report r.html
    browse r.html <<'EOF'
text #list button
key j
text #words, #pixel tr:last-child
EOF
    prints "count.png size 2 and 1 frames" "in frame 2 of 2" "grey 1 9 8"
}

@test "of a very large pair the page holds the part around the worst pixel, which the map never loses" {
    npy a.npy u1 20000 4 "$(printf '%80000s' '')"
    npy b.npy u1 20000 4 "$(printf '%60005s!%19994s' '' '')"
    exits 1 compare a.npy b.npy --report r.html
    browse r.html <<'EOF'
text #note, #pixel th:first-child, #pixel tr:last-child
eval (c => c.getContext('2d').getImageData(0, 0, c.width, c.height).data.join().includes('255,0,0,255'))($('#pane-map canvas'))
EOF
    prints_exactly "The page has room for only the 4×8192 pixels at 0,10905." "Pixel 1,15001" "grey 32 33 1" True
}

@test "the page's rows and pictures are bounded, keep the worst, and do not depend on the threads" {
    mkdir a b
    for i in {1..250}; do
        npy "a/$i.npy" u1 1 1 '\0'
        npy "b/$i.npy" u1 1 1 "\\x$(printf %x "$i")"
    done
    touch a/{1..4790}.png
    exits 1 compare a b --report r.html -q -j1
    exits 1 compare a b --report again.html -q -j4
    cmp r.html again.html
    browse r.html <<'EOF'
text #unlisted, #name, #list li:last-child span
eval $('#list li:nth-child(4990) button').click()
text #name, #pixel tr:last-child
key j
text #name, #note
EOF
    prints_exactly 41.npy "These are the worst 5000 of 5040." 250.npy None 51.npy "grey 0 51 51" 50.npy \
        "The page has no room for these pictures. Compare the two files alone to see them."
}

@test "the pictures of large noisy images stay under 64 MiB" {
    pngtool make noise.png 1500x1400 rgba16 random
    pngtool make flat.png 1x1 rgba8 0
    mkdir a b
    for i in 1 2 3 4; do ln noise.png "a/$i.png" && ln flat.png "b/$i.png"; done
    exits 1 compare a b --report r.html
    equal "$(grep -c 'class="row"' r.html) $(grep -c 'class="pictures"' r.html)" "4 2"
    (($(stat -c %s r.html) < 64 * 1024 * 1024))
}

@test "JUnit has a case for each file, in order" {
    mixed
    exits 2 compare a b --tolerance 1 --junit r.xml
    cases r.xml
    prints $'7 4 1\n1-same.png\n2-near.png\n3-off.png failure: differ: 1 of 2 pixels' \
        "5-size.png failure: differ in size" "6-lone.png failure: differ: b/6-lone.png is missing" \
        "7-bad.png error: b/7-bad.png: "
    contains "$(cat r.xml)" "grey   1 off; max error 100"
}

odd_names() {
    markup="<img src=x onerror=alert(1)>&amp;\"']]><!--<script>"
    mkdir -p 'a/<' 'b/<'
    pair "$markup.png" 1x1 r8 0 9
    pair '</script>.png' 1x1 r8 0 8
    pair $'c\e[31m\n\1\xc2\x9b.png' 1x1 r8 0 7
    pair $'u\xff\xed\xa0\x80é.png' 1x1 r8 0 6
    pair $'v\xef\xbf\xbf.png' 1x1 r8 0 5
    pngtool make $'a/w\e<b>.png' 1x1 r8 0
    pair $'x\e<i>.png' 1x1 r8 0 0
    echo junk >$'b/x\e<i>.png'
    shown=("$markup.png" '</script>.png' 'c\x1b[31m\x0a\x01\xc2\x9b.png' 'u\xff\xed\xa0\x80é.png')
}

@test "odd names stay text in the terminal, JSON and XML" {
    odd_names
    exits 2 compare a b --junit r.xml
    prints "${shown[@]}" 'b/w\x1b<b>.png is missing'
    says 'b/x\x1b<i>.png'
    never_says $'\e'
    lacks "$output" $'\e'
    cases r.xml
    prints "${shown[@]}" 'v\xef\xbf\xbf.png failure' 'b/w\x1b<b>.png is missing' 'error: b/x\x1b<i>.png'
    exits 2 compare a b --json
    python3 -X utf8 -c '
import json, sys
names = {json.loads(line).get("input") for line in sys.stdin.buffer}
assert {"a/" + sys.argv[1], "a/c\x1b[31m\n\x01\x9b.png", "a/u" + "\ufffd" * 4 + "\xe9.png"} < names, names
' "$markup.png" <<<"$output"
}

@test "odd names stay text in the page" {
    odd_names
    exits 2 compare a b --report r.html
    browse r.html <<'EOF'
text #list span
text #pane-a figcaption
key k
text #words
key k
text #words
eval `${document.querySelectorAll('img, #list span *, #words *').length} elements`
EOF
    prints "${shown[@]}" "A: a/$markup.png (1×1 r8)" 'b/w\x1b<b>.png is missing' 'b/x\x1b<i>.png: ' $'\n0 elements'
}

@test "neither file overwrites an input, an output or the other, and a failure writes none" {
    pair x.png 1x1 r8 1 2
    ln -s b/x.png link
    for option in --report --junit; do
        exits 2 compare a/x.png b/x.png "$option" link
        says "would overwrite b/x.png"
        exits 2 compare a b "$option" link
        says "would overwrite"
        exits 2 compare a b --diff d "$option" d/x.png
        says "an image's or a kernel's name"
        exits 2 compare a b "$option" nowhere/r
        says "make its folder first"
        prints_exactly
        exits 2 run invert a/x.png -o out.png "$option" r
        says "add --expect"
    done
    holds b/x.png 2
    exits 2 compare a b --report r --junit ./r
    says "--junit would overwrite r"
    echo old >r.html
    exits 2 compare a/x.png b/x.png --report r.html --junit /dev/full
    equal "$(cat r.html)" old
}

@test "run --expect writes both, for one image and for a batch with a fault" {
    kernel k.cu <<'EOF'
__global__ void k(const unsigned char *in, unsigned char *out, int n) {
    if (I < n) out[I + (in[0] == 2 ? 1L << 36 : 0)] = in[I] + 100;
}
EOF
    for i in 1 2 3 4; do pair "$i.png" 1x1 r8 "$i" 101; done
    exits 1 run k.cu a/3.png --device cpu --expect b/3.png --report one.html --junit one.xml
    cases one.xml
    prints $'1 1 0\nb/3.png failure: differ: 1 of 1'
    exits 4 run k.cu a --device cpu --expect b --report r.html --junit r.xml
    cases r.xml
    prints $'4 2 1\n1.png\n2.png error: k.cu:2: ' "4.png failure"
    browse one.html <<<'text #pixel tr:last-child'
    prints_exactly "grey 103 101 2"
    browse r.html <<<'text #list span, #pixel tr:last-child'
    prints_exactly 2.png 4.png 3.png 1.png "grey 104 101 3"
}

@test "what a dead worker found is kept" {
    kernel k.cu <<'EOF'
__global__ void k(const unsigned char *in, unsigned char *out, int n) {
    for (long long start = clock64(); in[0] == 2 && clock64() - start < 1LL << 60;) {}
    if (I < n) out[I] = in[I];
}
EOF
    for i in 1 2 3; do pair "$i.png" 1x1 r8 "$i" 9; done
    ptxrun run k.cu a/1.png --device cpu -o warm.png
    # The limit on CPU time ends the worker that spins, and the next one starts afresh.
    (ulimit -c 0 -t 2 && exits 5 run k.cu a --device cpu -j1 --expect b --report r.html --junit r.xml)
    cases r.xml
    prints $'3 2 1\n1.png failure' "2.png error: the worker process died" "3.png failure"
    browse r.html <<<'text #list span, #pixel tr:last-child'
    prints_exactly 2.png 1.png 3.png "grey 1 9 8"
}

@test "the example of docs/golden-images.md passes, and catches a change and a stale image" {
    export PTXRUN_DRIVER=none
    mkdir -p tests/inputs
    cp "$ROOT/images/sample.png" tests/inputs
    pngtool make tests/inputs/flat.png 2x1 rgba8 200,100,40,7
    snippet tutorial 'void vignette' >vignette.cu
    shown golden-images '-o tests/golden/'
    # The light is 0 in the corner, and a half beside it.
    holds tests/golden/flat.png "0,0,0,7 100,50,20,7"
    shown golden-images 'mkdir'
    shown golden-images '--junit'
    cases results/junit.xml
    prints "2 0 0"
    mkdir results/out
    cp tests/golden/flat.png results/out/stale.png
    shown golden-images 'rm -rf'
    shown golden-images '-o results/out/'
    shown golden-images 'compare results/out/'
    cp tests/golden/{flat,stale}.png
    shown golden-images 'compare results/out/' 1
    prints "results/out/stale.png is missing"
    sed -i s/strength=1/strength=0.7/ vignette.cu
    shown golden-images '--junit' 1
    cases results/junit.xml
    prints "2 2 0" "sample.png failure"
    rm tests/golden/flat.png
    shown golden-images '--junit' 2
}

@test "both files say what was passed over" {
    pair x.png 1x1 r8 1 1
    touch 'a/<y>.gif'
    exits 0 compare a b --report r.html --junit r.xml -q
    contains "$(<r.xml)" '<property name="warning" value="passed over 1 file not named .png or .npy: a/&#60;y&#62;.gif"/>'
    contains "$(<r.html)" '"warnings":["passed over 1 file not named .png or .npy: a/\u003cy>.gif"]'
}
