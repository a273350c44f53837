// Larger tiles, wide loads, and loading ahead.
//
// Changed: a thread keeps 16 x 8 sums and moves four floats at a time, and the next tiles are on their way from global
// memory while the present ones are multiplied.
// Limit relieved: instructions that are not multiply-adds, and waiting. Six loads now feed 128 multiply-adds.

constexpr int THREADS = 128;
constexpr int TILE = 128, DEPTH = 16;  // A block covers TILE x TILE of C, and takes DEPTH terms in each round.
constexpr int ROWS = 16, COLUMNS = 8;  // A thread's share, in pieces of 4 x 4.
constexpr int QUADS = TILE * DEPTH / 4 / THREADS;  // The fours that a thread copies into each tile.

__device__ __forceinline__ float4& quad(float& first) { return reinterpret_cast<float4&>(first); }

// Four neighbours in a row of a matrix, which has so many rows and columns from there on. Any beyond those count as 0.
template <bool WHOLE>
__device__ __forceinline__ float4 load(const float* at, int rows, int columns) {
    if (WHOLE) return *reinterpret_cast<const float4*>(at);
    int left = rows > 0 ? columns : 0;
    return make_float4(left > 0 ? at[0] : 0, left > 1 ? at[1] : 0, left > 2 ? at[2] : 0, left > 3 ? at[3] : 0);
}

// With WHOLE, the matrices are made of whole tiles, and nothing needs a guard.
template <bool WHOLE>
__device__ __forceinline__ void multiply(const float* a, const float* b, float* c, int m, int n, int k) {
    // Two of each: one is filled while the other is read. A's is transposed, so that a thread finds its rows side by
    // side, and padded, so that transposing causes no bank conflict.
    __shared__ __align__(16) float a_tile[2][DEPTH][TILE + 4], b_tile[2][DEPTH][TILE];
    int t = threadIdx.x, warp = t / 32, lane = t % 32;
    int top = blockIdx.y * TILE, left = blockIdx.x * TILE;
    // A warp covers 64 x 64 elements with 4 x 8 threads, so a thread's pieces lie 16 rows and 32 columns apart.
    int y = warp / 2 * 64 + lane / 8 * 4, x = warp % 2 * 64 + lane % 8 * 4;

    // Where this thread's first four lie in each tile.
    int a_row = t / 2, a_column = t % 2 * 4, b_row = t / 32, b_column = t % 32 * 4;
    a += (size_t)(top + a_row) * k + a_column;
    b += (size_t)b_row * n + left + b_column;
    float4 a_next[QUADS], b_next[QUADS];
    auto fetch = [&](int first) {
#pragma unroll
        for (int q = 0; q < QUADS; q++) {
            int down = q % 2 * 64, right = q / 2 * 8;
            a_next[q] = load<WHOLE>(a + down * k + right, m - top - a_row - down, k - first - a_column - right);
        }
#pragma unroll
        for (int q = 0; q < QUADS; q++)
            b_next[q] = load<WHOLE>(b + q * 4 * n, k - first - b_row - q * 4, n - left - b_column);
        a += DEPTH, b += DEPTH * n;
    };
    auto store = [&](int side) {
#pragma unroll
        for (int q = 0; q < QUADS; q++) {
            int row = a_row + q % 2 * 64, p = a_column + q / 2 * 8;
            a_tile[side][p][row] = a_next[q].x, a_tile[side][p + 1][row] = a_next[q].y;
            a_tile[side][p + 2][row] = a_next[q].z, a_tile[side][p + 3][row] = a_next[q].w;
        }
#pragma unroll
        for (int q = 0; q < QUADS; q++) quad(b_tile[side][b_row + q * 4][b_column]) = b_next[q];
    };

    float sums[ROWS][COLUMNS] = {};
    fetch(0);
    store(0);
    __syncthreads();
    for (int first = 0, side = 0; first < k; first += DEPTH, side ^= 1) {
        bool more = !WHOLE || first + DEPTH < k;  // With guards, a fetch too many is cheaper than a branch.
        if (more) fetch(first + DEPTH);
#pragma unroll
        for (int p = 0; p < DEPTH; p++) {
            __align__(16) float from_a[ROWS], from_b[COLUMNS];
#pragma unroll
            for (int i = 0; i < ROWS; i += 4) quad(from_a[i]) = quad(a_tile[side][p][y + i * 4]);
#pragma unroll
            for (int j = 0; j < COLUMNS; j += 4) quad(from_b[j]) = quad(b_tile[side][p][x + j * 8]);
#pragma unroll
            for (int j = 0; j < COLUMNS; j++)
#pragma unroll
                for (int i = 0; i < ROWS; i++) sums[i][j] += from_a[i] * from_b[j];
        }
        if (more) store(side ^ 1);
        __syncthreads();  // One is enough: nobody reads the side that was just filled.
    }

#pragma unroll
    for (int i = 0; i < ROWS; i++)
#pragma unroll
        for (int j = 0; j < COLUMNS; j += 4) {
            int row = top + y + i / 4 * 16 + i % 4, column = left + x + j * 8;
            const float* four = &sums[i][j];
            if (WHOLE) quad(c[row * n + column]) = make_float4(four[0], four[1], four[2], four[3]);
#pragma unroll
            for (int e = 0; e < 4; e++)
                if (!WHOLE && row < m && column + e < n) c[row * n + column + e] = four[e];
        }
}

extern "C" __global__ void __launch_bounds__(THREADS, 2)
    matmul_whole(const float* __restrict__ a, const float* __restrict__ b, float* __restrict__ c, int m, int n, int k) {
    multiply<true>(a, b, c, m, n, k);
}

extern "C" __global__ void __launch_bounds__(THREADS, 2)
    matmul_ragged(const float* __restrict__ a, const float* __restrict__ b, float* __restrict__ c, int m, int n, int k) {
    multiply<false>(a, b, c, m, n, k);
}
