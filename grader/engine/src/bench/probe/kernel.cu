// The probes of the card's ceilings. probes.rs counts their work.

constexpr int CHAINS = 8;
constexpr int THREAD_MULTIPLY_ADDS = 1 << 14;

extern "C" __global__ void nothing() {}

extern "C" __global__ void copy(const unsigned char* __restrict__ input, unsigned char* __restrict__ output) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    ((uint4*)output)[i] = ((const uint4*)input)[i];
}

// Repeats x = x / 2 + 1 / 2, which settles at 1. Each block writes one byte.
template <typename T> __device__ __forceinline__ void settle(unsigned char* output, T half) {
    T chains[CHAINS];
#pragma unroll
    for (int k = 0; k < CHAINS; k++) chains[k] = threadIdx.x + k;
#pragma unroll 64
    for (int round = 0; round < THREAD_MULTIPLY_ADDS / CHAINS; round++) {
#pragma unroll
        for (int k = 0; k < CHAINS; k++) chains[k] = fma(chains[k], half, half);
    }
    T sum = 0;
#pragma unroll
    for (int k = 0; k < CHAINS; k++) sum += chains[k];
    // The test of the sum keeps the other threads' work from being left out.
    if (threadIdx.x == 0 || sum < 0) output[blockIdx.x] = (unsigned char)(sum / CHAINS + half);
}

extern "C" __global__ void settle_f32(unsigned char* output, float half) {
    settle(output, half);
}

extern "C" __global__ void settle_f64(unsigned char* output, float half) {
    settle<double>(output, half);
}
