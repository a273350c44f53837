// Hillis and Steele's scan, one launch for each round. After the round with distance d, every element holds the sum of
// the 2d values that end at it. That takes only log n rounds, but n log n additions.

extern "C" __global__ void add_earlier(const unsigned* from, unsigned* to, int n, int distance) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) to[i] = from[i] + (i >= distance ? from[i - distance] : 0);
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
