#!/usr/bin/env bats
# Cubemaps, mipmaps and texel offsets. The numbers come from the programming guide's formulas.
# shellcheck disable=SC2154 # bats sets output

load ../helpers

# Each thread looks along one of the directions with coordinates of -3, -1, 1 and 3, tripled along one axis.
cube_kernels() {
    kernel k.cu <<'END'
texture<float, cudaTextureTypeCubemap> old;
__device__ float along(int i, int axis) { return (2 * (i >> 2 * axis & 3) - 3) * (i >> 6 == axis ? 3.25f : 1); }
#define DIRECTION along(I, 0), along(I, 1), along(I, 2)
__global__ void object(cudaTextureObject_t sky, float *out) { out[I] = texCubemap<float>(sky, DIRECTION); }
__global__ void reference(float *out) { out[I] = texCubemap(old, DIRECTION); }
__global__ void layered(cudaTextureObject_t sky, float *out) { out[I] = texCubemapLayered<float>(sky, DIRECTION, I % 3); }
__global__ void levels(cudaTextureObject_t sky, float *out) {
    float4 none = {}, across = {0, 0, I * 1.f, 0};
    out[I] = texCubemapGrad<float>(sky, -1, 0.9f, 0.9f, across, none);
}
END
}

# cube_texels LAYERS: which texel of faces of 4x4 each of those directions meets.
cube_texels() {
    awk -v layers="$1" 'function abs(v) { return v < 0 ? -v : v }
    function along(i, axis) { return (2 * (int(i / 4 ^ axis) % 4) - 3) * (int(i / 64) == axis ? 3.25 : 1) }
    BEGIN { for (i = 0; i < 192; i++) {
        x = along(i, 0); y = along(i, 1); z = along(i, 2)
        if (abs(x) > abs(y) && abs(x) > abs(z)) { face = x < 0; m = abs(x); s = x < 0 ? z : -z; t = -y }
        else if (abs(y) > abs(x) && abs(y) > abs(z)) { face = 2 + (y < 0); m = abs(y); s = x; t = y < 0 ? -z : z }
        else { face = 4 + (z < 0); m = abs(z); s = z < 0 ? -x : x; t = -y }
        print 96 * (i % layers) + 16 * face + 4 * int(2 * (t / m + 1)) + int(2 * (s / m + 1))
    } }' | xargs
}

@test "a cubemap is six faces, one under another" {
    cube_kernels
    all=(--size 192x1 --block 64 --filter point --print out)
    exits 0 run k.cu:object "${all[@]}" --arg sky.size=4x24 --arg "sky=$(seq -s, 0 95)"
    prints_exactly "$(cube_texels 1)"
    says_nothing
    exits 0 run k.cu:reference "${all[@]}" --arg old.size=4x4x6 --arg "old=$(seq -s, 0 95)"
    prints_exactly "$(cube_texels 1)"
    exits 0 run k.cu:layered "${all[@]}" --arg sky.size=4x72 --arg "sky=$(seq -s, 0 287)"
    prints_exactly "$(cube_texels 3)"
    pngtool make faces.png 4x24 r8 255
    exits 0 run k.cu:object faces.png --size 3x1 --block 3 --print out
    prints_exactly "1 1 1"
    says "no filter was chosen"
    pngtool make wide.png 24x4 r8 255
    exits 2 run k.cu:object wide.png "${all[@]}"
    says "'sky'" "is a cubemap, and 24x4 is not six squares" 24x144
}

@test "a gradient chooses a cubemap's level" {
    cube_kernels
    # The face -x has 16 to 31, and a step of 1 along z crosses two of its texels.
    exits 0 run k.cu:levels --size 2x1 --block 2 --filter point --print out --arg sky.size=4x24 --arg "sky=$(seq -s, 0 95)" --arg sky.levels=all
    prints_exactly "19 20.5"
}

level_kernels() {
    kernel k.cu <<'END'
texture<float, 2> old;
__global__ void level(cudaTextureObject_t in, float *out) { out[I] = tex2DLod<float>(in, 0.125f, 0.125f, I * 0.75f - 0.75f); }
__global__ void reference(float *out) { out[I] = tex2DLod(old, 0.125f, 0.125f, I * 0.75f - 0.75f); }
__global__ void gradient(cudaTextureObject_t in, float *out) {
    out[I] = tex2DGrad<float>(in, 0.125f, 0.125f, make_float2(0.125f, 0), make_float2(0, 0.125f * (1 << I)));
}
__global__ void volume(cudaTextureObject_t in, float *out) { out[I] = tex3DLod<float>(in, 0.9f, 0.9f, 0.9f, I); }
__global__ void layers(cudaTextureObject_t in, float *out) { out[I] = tex2DLayeredLod<float>(in, 0.9f, 0.9f, 1, I); }
__global__ void bytes(cudaTextureObject_t in, float *out) { out[I] = tex1DLod<unsigned char>(in, 0.9f, I); }
END
    FIVE=(--size 5x1 --block 5 --print out)
    # The corner's texels are 0, then the mean of 0, 1, 4 and 5, and then that of all.
    RAMP=$(seq -s, 0 15)
}

@test "levels are the means of the one before, and are chosen or blended" {
    level_kernels
    exits 0 run k.cu:level "${FIVE[@]}" --arg in.size=4x4 --arg "in=$RAMP" --arg in.levels=all --filter linear --explain
    chose in "normalized, 3 levels"
    exits 0 run k.cu:level "${FIVE[@]}" --arg in.size=4x4 --arg "in=$RAMP" --arg in.levels=all --filter linear
    prints_exactly "0 0 1.875 5 7.5"
    exits 0 run k.cu:reference "${FIVE[@]}" --arg old.size=4x4 --arg "old=$RAMP" --arg old.levels=2 --filter point
    prints_exactly "0 0 2.5 2.5 2.5"
    exits 0 run k.cu:gradient "${FIVE[@]}" --arg in.size=4x4 --arg "in=$RAMP" --arg in.levels=all
    prints_exactly "0 0 2.5 7.5 7.5"
    exits 0 run k.cu:volume "${FIVE[@]}" --arg in.size=4x2x2 --arg "in=$RAMP" --arg in.levels=all
    prints_exactly "15 8.5 7.5 7.5 7.5"
    exits 0 run k.cu:layers "${FIVE[@]}" --arg in.size=4x2x2 --arg "in=$RAMP" --arg in.levels=all
    prints_exactly "15 12.5 11.5 11.5 11.5"
    exits 0 run k.cu:bytes "${FIVE[@]}" --arg in=0,1,10,20,31 --arg in.levels=all
    prints_exactly "31 20 11 11 11"
}

@test "levels that are missing, or cannot be, are told" {
    level_kernels
    given=(k.cu:level "${FIVE[@]}" --arg in.size=4x4 --arg "in=$RAMP")
    exits 0 run "${given[@]}" --normalized
    says "'in' is fetched at a mipmap's level, and has only the one" "--arg in.levels=all"
    exits 2 run "${given[@]}" --arg in.levels=4
    says "cannot have 4 levels at 4x4" "1 to 3"
    exits 2 run "${given[@]}" --arg in.levels=2 --arg in.memory=pitch
    says "they need an array"
    exits 2 run "${given[@]}" --arg in.levels=2 --arg in.normalized=false
    says "need normalized coordinates"
    exits 2 run "${given[@]}" --arg out.levels=2
    says "has no 'levels'"
}

@test "an offset moves a fetch by whole texels, before the address mode" {
    kernel k.cu <<'END'
__global__ void k(cudaTextureObject_t in, float *out) {
    float unused;
    asm("tex.2d.v4.f32.f32 {%0, %1, %1, %1}, [%2, {%3, %4}], {-1, 2};" : "=f"(out[I]), "=f"(unused) : "l"(in), "f"((I + 0.5f) / 4), "f"(0.375f));
}
END
    exits 0 run k.cu --size 4x1 --block 4 --print out --arg in.size=4x4 --arg "in=$(seq -s, 0 15)" --normalized --address wrap
    prints_exactly "15 12 13 14"
}
