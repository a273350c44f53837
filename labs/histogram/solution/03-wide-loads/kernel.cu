// Wide loads.
//
// Changed: a thread loads 16 values at a time.
// Limit relieved: too few bytes in flight to cover the latency of memory.

__device__ void count_four(unsigned* copy, unsigned word) {
    for (int shift = 0; shift < 32; shift += 8) atomicAdd(&copy[word >> shift & 255], 1);
}

extern "C" __global__ void histogram(const unsigned char* values, unsigned* counts, int n) {
    __shared__ unsigned copy[256];
    int t = threadIdx.x, first = blockIdx.x * blockDim.x + t, groups = n / 16;
    copy[t] = 0;
    __syncthreads();
    if (first < n % 16) atomicAdd(&copy[values[16 * groups + first]], 1);
    for (int i = first; i < groups; i += gridDim.x * blockDim.x) {
        uint4 group = reinterpret_cast<const uint4*>(values)[i];
        count_four(copy, group.x), count_four(copy, group.y), count_four(copy, group.z), count_four(copy, group.w);
    }
    __syncthreads();
    atomicAdd(&counts[t], copy[t]);
}
