# The conformance cases, for the recorder and the tests. `run_case NAME [OPTION...]` runs one,
# leaving its table in NAME.npy and what it printed in NAME.txt.
# shellcheck disable=SC2034 # CASES is for those who load this

CONFORMANCE=$(realpath "$(dirname "${BASH_SOURCE[0]}")")
CASES=(integers logic simd video singles doubles halves conversions approximate library
    spaces control warps atomics indices formats
    samplers-{1d,2d,pitch,bytes,3d,a1d,a2d,gather} texels-{linear,pitch,array} filtered weights
    long_ramps surface_reads surface_writes references)

# launch FILE:KERNEL ROWS: ROWS need only be enough.
launch() {
    args+=("$CONFORMANCE/$1" --size "320x$2" --block "${3:-320}" --grid "${4:-1}")
    given out role=out fill=0 "size=320x$2"
}

# given NAME PROPERTY=VALUE...
given() {
    local property
    for property in "${@:2}"; do args+=(--arg "$1.$property"); done
}

# holding NAME FORMAT SIZE LIST PROPERTY=VALUE...
holding() {
    args+=(--arg "$1=$4")
    given "$1" "format=$2" "size=$3" "${@:5}"
}

# random NAME FORMAT SIZE PROPERTY=VALUE...: seeded texels; floats lie between 0 and 1.
random() {
    local channels=${2%%[0-9]*} list
    list=$(awk -v count=$((${3//x/*} * ${#channels})) -v type="${2#"$channels"}" 'BEGIN {
        range = 2 ^ int(type)
        for (x = 2718281828; count--;) {
            x = (x * 69069 + 12345) % 4294967296
            if (type ~ /f/) printf "%.3f", x / 4294967296
            else printf "%.0f", int(x / 4294967296 * range) - (type ~ /i/ ? range / 2 : 0)
            if (count) printf ","
        }
    }')
    holding "$1" "$2" "$3" "$list" "${@:4}"
}

# samplers FETCH FORMAT SIZE PROPERTY=VALUE...
samplers() {
    local mode filter normalized
    launch textures.cu:samplers 48
    args+=(-D "AT=AT_$1")
    for mode in clamp border normalized_{clamp,border,wrap,mirror}; do
        normalized=false
        [[ $mode != normalized_* ]] || normalized=true
        for filter in point linear; do
            random "${mode}_$filter" "${@:2}" "address=${mode#*_}" filter=$filter normalized=$normalized
        done
    done
}

# texels KINDS SIZE PROPERTY=VALUE...: KINDS is "real" or "all".
texels() {
    local name
    for name in {r,rg,rgba}{16f,32f,{8,8i,16,16i}_float}; do
        random "$name" "${name%_*}" "${@:2}" read=float
    done
    [[ $1 == all ]] || return 0
    for name in {r,rg,rgba}{8,8i,16,16i,32u,32i}; do random "$name" "$name" "${@:2}"; done
}

weights() {
    local one=1,0,0,0,0,1,0,0,0,0,1,0,0,0,0,1 filter smooth=(memory=array filter=linear read=float)
    launch textures.cu:weights 96
    holding line rg32f 2x1 1,0,0,1 "${smooth[@]}"
    holding line8 rg8 2x1 255,0,0,255 "${smooth[@]}"
    holding line16 rg16 2x1 65535,0,0,65535 "${smooth[@]}"
    holding square rgba32f 2x2 $one "${smooth[@]}"
    holding square8 rgba8 2x2 "${one//1/255}" "${smooth[@]}"
    holding front rgba32f 2x2x2 "$one,${one//1/0}" "${smooth[@]}"
    holding back rgba32f 2x2x2 "${one//1/0},$one" "${smooth[@]}"
    holding front8 rgba8 2x2x2 "${one//1/255},${one//1/0}" "${smooth[@]}"
    for filter in point linear; do
        holding ramp_$filter r32f 1000x1 "$(seq -s, 0 999)" memory=array filter=$filter normalized=true
        holding special_$filter r32f 10x1 1,inf,0.5,nan,0.25,-0.0,1e-40,0,-inf,inf memory=array filter=$filter
    done
    holding all8 r8 256x1 "$(seq -s, 0 255)" read=float
    holding all8i r8i 256x1 "$(seq -s, -128 127)" read=float
    holding many16 rgba16 193x1 "$(seq -s, 0 85 65535)" read=float
    holding many16i rgba16i 194x1 "-32767,-1,0,1,$(seq -s, -32768 85 32767)" read=float
}

long_ramps() {
    args+=("$CONFORMANCE/textures.cu:ramps" --size 131000x1 --block 256 --grid 512)
    for each in a=5000 b=10000 c=20000 d=50000 e=131000 f=131000; do given "${each%=*}" "size=${each#*=}x1"; done
    given g size=7x18000
    given h size=1x18000
    given j size=10000x1x2
    given k size=8192x1
    args+=(--then)
    launch textures.cu:long_ramps 32
    args+=(--normalized)
    for each in smooth tall volume even; do given $each filter=linear; done
}

surface_reads() {
    launch textures.cu:surface_reads 24
    random line r32f 7x1
    random bytes r8 7x5
    random shorts rg16i 7x5
    random colours rgba8 7x5
    random wide rgba32f 7x5
    random volume r16 7x5x3
    random lines r32i 7x3
    random layers rg32f 7x5x3
}

surface_writes() {
    args+=("$CONFORMANCE/textures.cu:surface_writes" --size 7x5 --block 1 --grid 1)
    given line size=7x1 fill=99
    given colours fill=99
    given wide fill=99
    given volume size=7x5x3 fill=99
    given layers size=7x5x3 fill=99 format=r32u
    args+=(--then)
    launch textures.cu:surfaces_written 8
    given layers format=r32u
}

references() {
    launch references.cu 24
    random fetched rgba8 35x1
    random fetched_float rg16i 35x1
    random line r32f 7x1 address=border
    random pitched r8i 7x5 memory=pitch
    random wrapped rg32f 7x5 address=wrap normalized=true
    random smooth rgba8 7x5 filter=linear
    random gathered rgba8 7x5
    random volume r16 7x5x3
    random lines r32i 7x5
    random layers r32f 7x5x3
    random source rgba8 7x5
    given target size=7x5 fill=99
    args+=(--print target)
}

run_case() {
    local args=()
    case $1 in
    integers | logic | simd | video) launch "integers.cu:$1" 256 ;;
    singles | doubles | halves | approximate | library) launch "floats.cu:$1" 192 ;;
    conversions) launch floats.cu:conversions 448 ;;
    control | warps | atomics) launch "programs.cu:$1" 208 ;;
    spaces) launch programs.cu:spaces 96 && args+=(--shared 1280) ;;
    indices) launch programs.cu:indices 6 5,4,2 2,2,2 ;;
    formats) launch programs.cu:formats 1 ;;
    samplers-1d) samplers 1D r32f 7x1 memory=array ;;
    samplers-2d) samplers 2D r32f 7x5 memory=array ;;
    samplers-pitch) samplers 2D r32f 7x5 memory=pitch ;;
    samplers-bytes) samplers 2D r8 7x5 read=float ;;
    samplers-3d) samplers 3D r32f 7x5x3 ;;
    samplers-a1d) samplers A1D r32f 7x5 ;;
    samplers-a2d) samplers A2D r32f 7x5x3 ;;
    samplers-gather) samplers GATHER r32f 7x5 ;;
    texels-linear) launch textures.cu:texels 148 && args+=(-D AT=AT_INDEX) && texels all 35x1 ;;
    texels-pitch) launch textures.cu:texels 148 && texels all 7x5 memory=pitch ;;
    texels-array) launch textures.cu:texels 148 && texels all 7x5 memory=array address=border ;;
    filtered) launch textures.cu:filtered 76 && texels real 7x5 filter=linear ;;
    weights | long_ramps | surface_reads | surface_writes | references) "$1" ;;
    *) echo "there is no case $1" >&2 && return 2 ;;
    esac
    ptxrun run "${args[@]}" -o "out=$1.npy" "${@:2}" >"$1.txt"
}

# check_case NAME [-v]: runs a case here and holds it against its recording.
check_case() {
    local recorded=$CONFORMANCE/recorded/$1
    run_case "$1" || return
    agree "${@:2}" "$CONFORMANCE/bounds.txt" "$recorded.txt.gz" "$recorded.npy.gz" "$1.npy" || return
    gzip -dc "$recorded.txt.gz" | diff - "$1.txt"
}
