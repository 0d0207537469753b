#!/usr/bin/env bats
# JPEG, TIFF and Netpbm files, held against what their own libraries' tools read and write.

load ../helpers

picture() { pngtool make in.png "${2:-45x31}" "${1:-rgb8}" random; }

# reads FILE PNG: it has the PNG's samples.
reads() {
    exits 0 copy "$1" read.png
    pngtool same "$2" read.png || { echo "in $1" && return 1; }
}

refuses() {
    exits 2 copy "$1" refused.png
    says "$@"
    [[ ! -e refused.png ]]
}

# overwrite FILE OFFSET BYTES
overwrite() { printf %b "$3" | dd of="$1" bs=1 seek="$2" conv=notrunc status=none; }

needs_tools() {
    local tool
    for tool; do needs_command "$tool"; done
}

@test "JPEGs from cjpeg, ImageMagick and FFmpeg have djpeg's samples" {
    needs_library jpeg
    needs_tools djpeg pnmtopng mogrify ffmpeg
    picture
    pngtopnm in.png >in.ppm
    for option in progressive grayscale arithmetic rgb 'restart 1' 'sample 4x1'; do
        read -ra words <<<"-$option"
        cjpeg "${words[@]}" in.ppm >"${option% *}.jpg"
    done
    convert in.png -interlace JPEG magick.jpg
    ffmpeg -v error -i in.png ffmpeg.jpg
    # As cameras leave them: zeroes before the last marker, and bytes after it.
    { head -c -2 ffmpeg.jpg && head -c 40 /dev/zero && printf '\xff\xd9trailer'; } >padded.jpg
    for file in *.jpg; do
        { djpeg "$file" 2>/dev/null || true; } | pnmtopng -force >expected.png
        reads "$file" expected.png
        says_nothing
    done
    mv progressive.jpg misnamed.png
    exits 0 inspect misnamed.png
    prints "45x31 rgb8" "JPEG: progressive"
    convert in.png -colorspace CMYK cmyk.jpg
    refuses cmyk.jpg CMYK
}

@test "a JPEG that is written is cjpeg's, and is told to be lossy" {
    needs_library jpeg
    needs_tools cjpeg pngtopnm
    picture
    exits 0 copy in.png out.jpg --json
    says "quality 90" lossy
    prints '"lossy_outputs":["out.jpg"]'
    cmp out.jpg <(pngtopnm in.png | cjpeg -quality 90 -sample 1x1)
    exits 0 run copy in.png -o out.JPEG --jpeg-quality 40 --expect in.png
    cmp out.JPEG <(pngtopnm in.png | cjpeg -quality 40 -baseline)
    exits 1 run invert in.png -o out.jpg --expect in.png --json
    prints '"a":{"path":"out"'
    picture rgba16
    exits 0 copy in.png out.jpg
    says "out.jpg loses alpha and the low 8 bits"
    exits 0 copy in.png out.png --json
    lacks "$output" lossy
}

@test "TIFFs in each order, layout and compression have the samples that went in" {
    needs_library tiff
    needs_tools tiffcp pnmtotiff mogrify ffmpeg
    for type in rgb8 r16; do
        picture $type
        pngtopnm in.png | pnmtotiff -truecolor >plain.tif 2>/dev/null
        for options in '-B -c lzw:2' '-L -c zip -r 7' '-8 -c packbits' '-B -t -w 16 -l 16'; do
            read -ra words <<<"$options"
            tiffcp "${words[@]}" plain.tif made.tif
            reads made.tif in.png
        done
    done
    picture rgba16
    convert in.png -interlace plane -define tiff:endian=msb -define tiff:tile-geometry=16x16 planes.tif
    reads planes.tif in.png
    ffmpeg -v error -i in.png ffmpeg.tiff
    reads ffmpeg.tiff in.png
    picture
    for options in '-colors 13 -type palette' '-colorspace gray -depth 4' '-monochrome -compress group4' '-compress jpeg'; do
        read -ra words <<<"$options"
        convert in.png "${words[@]}" made.tif
        tiff2rgba made.tif rgba.tif
        convert rgba.tif PNG32:expected.png
        exits 0 compare made.tif expected.png --tolerance 1
    done
    convert in.png -colorspace CMYK cmyk.tif
    refuses cmyk.tif CMYK
}

@test "a TIFF's pages are slices, and are written so" {
    needs_library tiff
    needs_tools tiffcp tifftopnm
    printf 'P2 2 1 255 1 2\n' | pnmtotiff >a.tif 2>/dev/null
    printf 'P2 2 1 255 3 4\n' | pnmtotiff >b.tif 2>/dev/null
    printf 'P2 1 1 255 5\n' | pnmtotiff >small.tif 2>/dev/null
    tiffcp a.tif b.tif both.tif
    exits 0 copy both.tif out.tif --json
    prints '"depth":2'
    equal "$(tifftopnm out.tif 2>/dev/null | pnmtoplainpnm | xargs)" "P2 2 1 255 1 2 P2 2 1 255 3 4"
    cat a.tif b.tif >joined.tif
    refuses joined.tif "one after another"
    tiffcp a.tif small.tif mixed.tif
    refuses mixed.tif "page 2 is 1x1"
    exits 2 inspect both.tif --limit pixels=3
    says "--limit pixels=4"
}

@test "files from Pillow and OpenCV read as they read there, and floats are kept both ways" {
    needs_library jpeg
    needs_library tiff
    needs_python cv2,PIL
    picture
    "$PYTHON" - <<'END'
import cv2, numpy
from PIL import Image
image = Image.open("in.png")
for name, options in {"a.jpg": {"progressive": True}, "b.tif": {"compression": "tiff_lzw"}, "c.ppm": {}}.items():
    image.save("made-" + name, **options)
    numpy.save(f"made-{name}.npy", Image.open("made-" + name))
image.save("phone.jpg", "MPO", save_all=True, append_images=[image.resize((4, 4))])
floats = numpy.asarray(image).astype("f4") / 7 - 3
for name, array in {"d.jpg": numpy.asarray(image), "e.tif": floats[..., 0], "f.pfm": floats, "g.tif": floats[..., 1].astype("i2")}.items():
    cv2.imwrite("made-" + name, array)
    back = cv2.imread("made-" + name, cv2.IMREAD_UNCHANGED)
    numpy.save(f"made-{name}.npy", back[..., ::-1] if back.ndim == 3 else back)
END
    exits 0 inspect - --json < <(cat phone.jpg phone.jpg)
    prints '"images":2'
    for file in made-?.???; do exits 0 compare "$file" "$file.npy"; done
    echo '__global__ void k(const float *in, float *out, int n) { if (I < n) out[I] = -in[I]; }' | kernel k.cu
    exits 0 run k.cu --arg in=made-e.tif -o out.tif -o out.pfm
    says_nothing
    "$PYTHON" -c 'import cv2
for name in "out.tif", "out.pfm": assert (cv2.imread(name, -1) == -cv2.imread("made-e.tif", -1)).all()'
}

@test "Netpbm files as they are typed" {
    printf 'P3\n# by hand\n2 1 # wide\n255\n1 2 3\n# between\n4 5 6\n' >a.ppm
    printf 'P6\r\n2 1\r\n255\r\n\1\2\3\4\5\6' >windows.ppm
    printf 'P7\nWIDTH 2\n#c\nHEIGHT 1\nDEPTH 3\nMAXVAL 255\nTUPLTYPE RGB\nENDHDR\n\1\2\3\4\5\6' >a.pam
    for file in a.ppm windows.ppm a.pam; do
        exits 0 copy $file out.png
        says_nothing
        holds out.png "1,2,3 4,5,6"
    done
    printf 'P5 2 1 255\r\n\n' >return.pgm
    exits 0 copy return.pgm out.png
    holds out.png "10 10"
    printf 'P1 3 1 010' >a.pbm
    exits 0 copy a.pbm out.png
    holds out.png "255 0 255"
    printf 'P2 2 1 9 1 10\n' >over.pgm
    refuses over.pgm "over the file's maximum of 9"
    printf 'P2 1 1 9 1 2\n' >long.pgm
    refuses long.pgm "more samples"
    printf 'P2 1 1 255 12' >cut.pgm
    exits 0 inspect cut.pgm
    says "may be cut short"
    printf 'P6 99999 99999 255\n' >huge.ppm
    refuses huge.ppm "over the limit"
    printf 'P6 9999 9999 255\n' >empty.ppm
    refuses empty.ppm "cut short"
}

@test "any maximum is scaled as pamdepth does, and what is written is what Netpbm writes" {
    needs_tools pamdepth
    picture rgb16
    for pair in 1:255 100:255 1023:65535 65535:65535; do
        pngtopnm in.png | pamdepth "${pair%:*}" >binary.ppm
        pnmtoplainpnm binary.ppm >text.ppm
        pamdepth "${pair#*:}" binary.ppm >expected.ppm
        for file in binary.ppm text.ppm; do
            exits 0 copy $file out.ppm
            cmp out.ppm expected.ppm
        done
    done
    picture rgba8
    exits 0 copy in.png out.pam
    cmp out.pam <(pngtopam -alphapam in.png)
    exits 2 copy in.png out.pbm
    says "only black and white"
    pbmmake -gray 11 3 >in.pbm
    exits 0 copy in.pbm out.pbm
    cmp in.pbm out.pbm
}

@test "a file that is cut or damaged is an error" {
    needs_library jpeg
    needs_library tiff
    needs_tools cjpeg tiffcp pngtopnm
    picture
    pngtopnm in.png | tee whole.ppm | cjpeg >whole.jpg
    pnmtotiff -truecolor whole.ppm >one.tif 2>/dev/null
    tiffcp -c zip one.tif one.tif whole.tif
    for file in whole.???; do
        size=$(stat -c %s "$file")
        for length in 7 $((size / 3)) $((size * 2 / 3)) $((size - 20)); do
            head -c $length "$file" >short
            refuses short "cut short"
        done
    done
    { head -c 900 whole.jpg && printf '\xff\xd9'; } >closed.jpg
    refuses closed.jpg "premature end"
    overwrite whole.tif 500 'not deflate'
    refuses whole.tif damaged
    # The frame header's height and width.
    overwrite whole.jpg 163 '\x30\0\x30\0'
    refuses whole.jpg "cannot hold 12288x12288"
    overwrite whole.jpg 163 '\xf0\0\xf0\0'
    refuses whole.jpg "over the limit"
}

@test "the orientation and the profile pass between formats, and no sample moves" {
    needs_library jpeg
    needs_library tiff
    needs_python PIL
    picture
    "$PYTHON" - <<'END'
from PIL import Image, ImageCms
exif = Image.Exif()
exif[274] = 6
profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
for ending in "png", "jpg", "tif":
    Image.open("in.png").save("turned." + ending, exif=exif, icc_profile=profile)
END
    for from in png jpg tif; do
        exits 0 run invert turned.$from -o "run-$from.png" -o "run-$from.jpg" -o "run-$from.tif"
        exits 0 copy turned.$from "copy-$from.png"
    done
    pngtool same in.png copy-tif.png
    "$PYTHON" - run-* copy-* <<'END'
import sys
from PIL import Image
for name in sys.argv[1:]:
    image = Image.open(name)
    assert image.getexif()[274] == 6 and image.info["icc_profile"][36:40] == b"acsp", name
END
    exits 0 copy turned.jpg out.ppm
    says "cannot hold the input's EXIF orientation"
    exits 0 compare turned.png in.png
    says "different EXIF orientations"
}

@test "a folder gives other formats only when asked, and a batch chooses its outputs'" {
    mkdir in
    pngtool make in/a.png 2x1 r8 1,2
    printf 'P2 2 1 255 3 4\n' >in/b.pgm
    npy in/c.npy u1 1 2 '\5\6'
    exits 0 copy in plain
    says "passed over 2 files not named .png: in/b.pgm, in/c.npy" "--input-formats all would take 2"
    equal "$(echo plain/*)" plain/a.png
    exits 0 copy in same --input-formats pgm,npy
    equal "$(echo same/*)" "same/b.pgm same/c.npy"
    exits 0 copy in out --input-formats all --output-format png
    holds out/b.png "3 4"
    holds out/c.png "5 6"
    exits 0 copy in out --input-formats all --output-format png --skip-existing
    prints "3 skipped"
    exits 0 run copy in --input-formats all --output-format png --expect out --diff diffs
    says_nothing
    equal "$(echo diffs/*)" "diffs/a.png diffs/b.pgm.png diffs/c.npy.png"
    printf 'P2 2 1 255 3 5\n' >same/b.pgm
    exits 1 compare in same --input-formats pgm
    prints "in/b.pgm: differ"
    cp in/b.pgm in/a.pgm
    exits 2 copy in out --input-formats all --output-format png
    says "a.pgm and a.png would both be written as out/a.png"
    ptxrun copy in/a.png - --output-format npy | cmp -n 128 - same/c.npy
    exits 2 copy in/a.png out.png --output-format npy
    says contradicts
}

@test "a build without a format's library names it" {
    report=$(ptxrun doctor --json)
    [[ $report == *'"jpeg":null'*'"tiff":null'* ]] || skip "this build has the libraries"
    picture
    printf '\xff\xd8\xff\xe0' >in.jpg
    refuses in.jpg libjpeg-turbo "make deps"
    exits 2 copy in.png out.tif
    says libtiff
}
