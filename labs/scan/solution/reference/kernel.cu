// A single pass, by Merrill and Garland's decoupled look-back.
//
// Changed: a block keeps its tile in registers, publishes the tile's total, and gathers those of the tiles before it.
// Limit relieved: the second read. Each value is read once and written once, as in a plain copy.

constexpr int THREADS = 512, WARPS = THREADS / 32;
constexpr int QUADS = 12, TILE = THREADS * QUADS * 4;  // A thread holds QUADS times four values.
constexpr unsigned ALL = 0xffffffff;

// A tile's status is 0 at first, and then a sum with one of these marks. They share a word, so nobody can see the mark
// without the sum, and no fence is needed.
typedef unsigned long long Status;
constexpr Status OWN_TOTAL = 1ull << 32, WITH_ALL_BEFORE = 2ull << 32;
constexpr int APART = 4;  // Each status has a 32-byte sector to itself, so that writing one delays no reader of another.

__device__ unsigned warp_scan(unsigned sum) {
    for (int distance = 1; distance < 32; distance *= 2) {
        unsigned earlier = __shfl_up_sync(ALL, sum, distance);
        if (threadIdx.x % 32 >= distance) sum += earlier;
    }
    return sum;
}

// One warp finds the sum of all tiles before `tile`. It reads 32 statuses at a time, back to one that includes the rest.
__device__ unsigned look_back(volatile Status* statuses, int tile, unsigned total) {
    int lane = threadIdx.x % 32;
    if (lane == 0) statuses[tile * APART] = OWN_TOTAL | total;
    unsigned before = 0, complete = 0;
    for (int other = tile - 1 - lane; !complete; other -= 32) {
        Status seen = WITH_ALL_BEFORE;
        while (other >= 0 && (seen = statuses[other * APART]) == 0) {}
        complete = __ballot_sync(ALL, seen >= WITH_ALL_BEFORE);
        bool counts = !complete || lane < __ffs(complete);
        before += __shfl_sync(ALL, warp_scan(counts ? (unsigned)seen : 0), 31);
    }
    if (lane == 0) statuses[tile * APART] = WITH_ALL_BEFORE | (before + total);
    return before;
}

// The statuses and the tickets start at 0.
extern "C" __global__ void __launch_bounds__(THREADS, 2)
    single_pass(const unsigned* values, unsigned* sums, int n, Status* statuses, unsigned* tickets) {
    __shared__ unsigned tile, of_warp[WARPS];
    int lane = threadIdx.x % 32, warp = threadIdx.x / 32;
    // Blocks start in no promised order. With tickets, every tile that a block waits for is one that has started.
    if (threadIdx.x == 0) tile = atomicAdd(tickets, 1);
    __syncthreads();
    int first = tile * TILE + warp * QUADS * 128 + lane * 4;

    uint4 quads[QUADS];
    auto at = [&](int i) { return i < n ? values[i] : 0; };
#pragma unroll
    for (int q = 0, i = first; q < QUADS; q++, i += 128)
        quads[q] = i + 3 < n ? *reinterpret_cast<const uint4*>(values + i) : make_uint4(at(i), at(i + 1), at(i + 2), 0);

    unsigned running = 0;
#pragma unroll
    for (uint4& quad : quads) {
        unsigned own = quad.x + quad.y + quad.z + quad.w, through = running + warp_scan(own);
        quad.x += through - own, quad.y += quad.x, quad.z += quad.y, quad.w += quad.z;
        running = __shfl_sync(ALL, through, 31);
    }
    if (lane == 0) of_warp[warp] = running;
    __syncthreads();
    if (warp == 0) {
        unsigned own = lane < WARPS ? of_warp[lane] : 0, through = warp_scan(own);
        unsigned before = look_back(statuses, tile, __shfl_sync(ALL, through, 31));
        if (lane < WARPS) of_warp[lane] = before + through - own;
    }
    __syncthreads();

    unsigned before = of_warp[warp];
#pragma unroll
    for (int q = 0, i = first; q < QUADS; q++, i += 128) {
        uint4 quad = make_uint4(before + quads[q].x, before + quads[q].y, before + quads[q].z, before + quads[q].w);
        if (i + 3 < n) {
            *reinterpret_cast<uint4*>(sums + i) = quad;
        } else {
            if (i < n) sums[i] = quad.x;
            if (i + 1 < n) sums[i + 1] = quad.y;
            if (i + 2 < n) sums[i + 2] = quad.z;
        }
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
