// Tiles in shared memory.
//
// Changed: a block copies 16 x 16 tiles of A and B to shared memory, one element a thread, and multiplies those.
// Limit relieved: loads from global memory. Each one now serves 16 threads.

constexpr int TILE = 16;

extern "C" __global__ void matmul(const float* a, const float* b, float* c, int m, int n, int k) {
    __shared__ float a_tile[TILE][TILE], b_tile[TILE][TILE];
    int x = threadIdx.x, y = threadIdx.y;
    int column = blockIdx.x * TILE + x, row = blockIdx.y * TILE + y;
    float sum = 0.0f;
    // A thread outside C must not return: it loads for the others. What lies outside A or B counts as 0.
    for (int first = 0; first < k; first += TILE) {
        a_tile[y][x] = row < m && first + x < k ? a[row * k + first + x] : 0.0f;
        b_tile[y][x] = first + y < k && column < n ? b[(first + y) * n + column] : 0.0f;
        __syncthreads();  // The tiles are whole.
        for (int p = 0; p < TILE; p++) sum += a_tile[y][p] * b_tile[p][x];
        __syncthreads();  // Everybody has finished with them.
    }
    if (row < m && column < n) c[row * n + column] = sum;
}
