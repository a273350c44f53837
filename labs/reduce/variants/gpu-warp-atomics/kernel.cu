// No shared memory: each warp adds by a butterfly of shuffles, and makes one atomic addition.

extern "C" __global__ void reduce(const float* values, float* total, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    float sum = i < n ? values[i] : 0.0f;
    for (int mask = 1; mask < 32; mask *= 2) sum += __shfl_xor_sync(0xffffffff, sum, mask);
    if (threadIdx.x % 32 == 0) atomicAdd(total, sum);
}
