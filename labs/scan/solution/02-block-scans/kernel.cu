// A scan for each block, and a scan of their totals.
//
// Changed: a block scans its 256 values in shared memory. The blocks' totals are scanned in the same way, and then added.
// Limit relieved: memory's bandwidth. Each value is read and written twice, and no longer log n times.

constexpr int THREADS = 256;

extern "C" __global__ void scan_blocks(const unsigned* values, unsigned* sums, unsigned* totals, int n) {
    __shared__ unsigned partial[THREADS];
    int t = threadIdx.x, i = blockIdx.x * THREADS + t;
    partial[t] = i < n ? values[i] : 0;
    for (int distance = 1; distance < THREADS; distance *= 2) {
        __syncthreads();  // Everybody has written.
        unsigned earlier = t >= distance ? partial[t - distance] : 0;
        __syncthreads();  // Everybody has read.
        partial[t] += earlier;
    }
    if (i < n) sums[i] = partial[t];
    if (t == THREADS - 1) totals[blockIdx.x] = partial[t];
}

// `through[b]` is the sum of the blocks up to and including b.
extern "C" __global__ void add_offsets(unsigned* sums, const unsigned* through, int n) {
    int i = blockIdx.x * THREADS + threadIdx.x;
    if (i < n && blockIdx.x > 0) sums[i] += through[blockIdx.x - 1];
}

extern "C" __global__ void mark_odd(const unsigned* values, unsigned* marks, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) marks[i] = values[i] % 2;
}

// `kept[i]` counts the odd values up to and including number i.
extern "C" __global__ void scatter(const unsigned* values, const unsigned* kept, unsigned* output, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n && values[i] % 2 == 1) output[kept[i] - 1] = values[i];
}
