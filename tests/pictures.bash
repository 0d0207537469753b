# Launches small kernels, and holds their pixels against a formula that awk works out.
# shellcheck disable=SC2034 # the tests use these

IMAGES='uchar4 *in, uchar4 *out, int w, int h)'
INSIDE='if (X >= w || Y >= h) return;'

# given TYPE [SIZE]: makes in.png.
given() {
    pngtool make in.png "${2:-301x203}" "$1" random
}

# source_of 'PARAMETERS) { BODY }': writes k.cu.
source_of() {
    kernel k.cu <<<"typedef unsigned char u8; __global__ void k($1"
}

# launches 'PARAMETERS) { BODY }' OPTION...: writes out.png with no word, and leaves the plan for `chose`.
launches() {
    source_of "$1"
    rm -f out.png
    exits 0 run k.cu in.png "${@:2}" -o out.png
    says_nothing
    exits 0 run k.cu in.png "${@:2}" --explain
}

# asks 'PARAMETERS) { BODY }' OPTION...
asks() {
    source_of "$1"
    exits 2 run k.cu in.png "${@:2}" -o refused.png
    [[ ! -e refused.png ]]
}

# shows WIDTH HEIGHT FORMULA: out.png has that size, and each sample is the formula of x, y and c.
# In it, w and h are the sides of in.png, at(x, y, c) is a sample of it, and top(x, y, c) one of top.png.
shows() {
    local name
    for name in in top out; do
        if [[ -e $name.png ]]; then pngtool dump $name.png; fi >$name.txt
    done
    awk -v W="$1" -v H="$2" '
        function sample(text, c,   parts) { split(text, parts, ","); return parts[c + 1] + 0 }
        function at(x, y, c) { return sample(pixels["in.txt", int(x), int(y)], c) }
        function top(x, y, c) { return sample(pixels["top.txt", int(x), int(y)], c) }
        function min(a, b) { return a < b ? a : b }
        function max(a, b) { return a > b ? a : b }
        function sum(x0, x1, y0, y1,   x, y, s) {
            for (y = y0; y < y1; y++) for (x = x0; x < x1; x++) s += at(x, y, 0)
            return s
        }
        FILENAME == "in.txt" { w = NF; h = FNR }
        FILENAME != "out.txt" { for (i = 1; i <= NF; i++) pixels[FILENAME, i - 1, FNR - 1] = $i; next }
        NF != W { print "a row has " NF " pixels, not " W; exit failed = 1 }
        {
            y = rows++
            for (x = 0; x < NF; x++)
                for (c = split($(x + 1), got, ",") - 1; c >= 0; c--)
                    if (got[c + 1] != (wanted = '"$3"')) {
                        print "sample " c " at " x "," y " is " got[c + 1] ", not " wanted
                        exit failed = 1
                    }
        }
        END { if (!failed && rows != H) { print "there are " rows " rows, not " H; exit 1 } }
    ' in.txt top.txt out.txt
}
