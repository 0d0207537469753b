#!/usr/bin/env bats
# What `compile` keeps of the samplers that host code sets up.

load ../helpers

@test "only the live branch of host code sets a sampler, from the cache too" {
    cat >k.cu <<'EOF'
texture<float, 2> t;
__global__ void k(float *out) { *out = tex2D(t, 0.5f, 0.5f); }
void set_up() {
#ifdef SMOOTH
    t.filterMode = cudaFilterModeLinear;
#else
    t.filterMode = cudaFilterModePoint;
#endif
#if 0
    t.normalized = true;
#endif
}
EOF
    for _ in compiled cached; do
        exits 0 compile k.cu -o k.ptx -D SMOOTH
        grep -x '// ptxrun-sampler t filter linear k.cu:5' k.ptx
        grep -x '// ptxrun-sampler t normalized false' k.ptx
    done
    exits 0 compile k.cu -o k.ptx
    grep -x '// ptxrun-sampler t filter point k.cu:7' k.ptx
}

@test "a reference with constructor arguments compiles, and they set its sampler" {
    for arguments in '(1, cudaFilterModeLinear)' '{true, cudaFilterModeLinear}'; do
        cat >k.cu <<EOF
texture<float, 2> t$arguments, u(false);
__global__ void k(float *out) { *out = tex2D(t, 0.5f, 0.5f) + tex2D(u, 0, 0); }
EOF
        exits 0 compile k.cu -o k.ptx
        grep -x '// ptxrun-sampler t filter linear k.cu:1' k.ptx
        grep -x '// ptxrun-sampler t normalized true k.cu:1' k.ptx
        grep -x '// ptxrun-sampler u normalized false k.cu:1' k.ptx
    done
}
