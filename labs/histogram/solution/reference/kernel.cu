// A copy for each bank.
//
// Changed: a block of 1,024 threads keeps 32 copies, side by side, and each thread of a warp counts in its own.
// Limit relieved: bank conflicts. Copy c lies wholly in bank c, so a warp's 32 additions take one pass, whatever the
// values are. What is left is the bandwidth of memory.

__device__ void count_four(unsigned (*copies)[32], unsigned word) {
    for (int shift = 0; shift < 32; shift += 8) atomicAdd(&copies[word >> shift & 255][threadIdx.x % 32], 1);
}

extern "C" __global__ void histogram(const unsigned char* values, unsigned* counts, int n) {
    __shared__ unsigned copies[256][32];
    int t = threadIdx.x, first = blockIdx.x * blockDim.x + t, groups = n / 16;
    for (int bin = t / 32; bin < 256; bin += blockDim.x / 32) copies[bin][t % 32] = 0;
    __syncthreads();
    if (first < n % 16) atomicAdd(&copies[values[16 * groups + first]][t % 32], 1);
    for (int i = first; i < groups; i += gridDim.x * blockDim.x) {
        uint4 group = reinterpret_cast<const uint4*>(values)[i];
        count_four(copies, group.x), count_four(copies, group.y);
        count_four(copies, group.z), count_four(copies, group.w);
    }
    __syncthreads();
    if (t < 256) {
        unsigned count = 0;
        // Each thread starts at another copy, or the whole warp would ask one bank.
        for (int copy = 0; copy < 32; copy++) count += copies[t][(t + copy) % 32];
        atomicAdd(&counts[t], count);
    }
}
