// Totals first, and shuffles.
//
// Changed: each warp owns 1,024 values. One kernel only adds them up. The other scans them, 32 at a time in registers,
// and starts from the sum of all earlier warps.
// Limit relieved: barriers, of which none is left, and a quarter of the traffic: a value is read twice and written once.

constexpr int ROUNDS = 32;
constexpr unsigned ALL = 0xffffffff;

__device__ unsigned warp_scan(unsigned sum) {
    for (int distance = 1; distance < 32; distance *= 2) {
        unsigned earlier = __shfl_up_sync(ALL, sum, distance);
        if (threadIdx.x % 32 >= distance) sum += earlier;
    }
    return sum;
}

extern "C" __global__ void add_up(const unsigned* values, unsigned* totals, int n) {
    int warp = (blockIdx.x * blockDim.x + threadIdx.x) / 32, lane = threadIdx.x % 32, first = warp * ROUNDS * 32;
    if (first >= n) return;  // The whole warp leaves, so no shuffle misses a thread.
    unsigned sum = 0;
    for (int round = 0, i = first + lane; round < ROUNDS; round++, i += 32) sum += i < n ? values[i] : 0;
    sum = warp_scan(sum);
    if (lane == 31) totals[warp] = sum;
}

// `through[w]` is the sum of the warps up to and including w.
extern "C" __global__ void scan_parts(const unsigned* values, unsigned* sums, const unsigned* through, int n) {
    int warp = (blockIdx.x * blockDim.x + threadIdx.x) / 32, lane = threadIdx.x % 32, first = warp * ROUNDS * 32;
    if (first >= n) return;
    unsigned own[ROUNDS], before = warp > 0 ? through[warp - 1] : 0;
    // All the loads start before the first is waited for.
    for (int round = 0, i = first + lane; round < ROUNDS; round++, i += 32) own[round] = i < n ? values[i] : 0;
#pragma unroll
    for (int round = 0, i = first + lane; round < ROUNDS; round++, i += 32) {
        unsigned sum = before + warp_scan(own[round]);
        if (i < n) sums[i] = sum;
        before = __shfl_sync(ALL, sum, 31);
    }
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
