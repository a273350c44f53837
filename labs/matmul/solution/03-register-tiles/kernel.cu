// Tiles in registers.
//
// Changed: a thread keeps 4 x 4 sums, so a block of 16 x 16 threads covers 64 x 64 elements of C.
// Limit relieved: loads from shared memory. Eight of them now feed 16 multiply-adds, where two fed one.

constexpr int SIDE = 16, EACH = 4, TILE = SIDE * EACH;

extern "C" __global__ void matmul(const float* a, const float* b, float* c, int m, int n, int k) {
    __shared__ float a_tile[TILE][SIDE], b_tile[SIDE][TILE];
    int x = threadIdx.x, y = threadIdx.y;
    // A thread's elements lie SIDE apart, so that neighbouring threads still touch neighbouring addresses.
    int column = blockIdx.x * TILE + x, row = blockIdx.y * TILE + y;
    float sums[EACH][EACH] = {};
    for (int first = 0; first < k; first += SIDE) {
        for (int at = 0; at < TILE; at += SIDE) {
            a_tile[y + at][x] = row + at < m && first + x < k ? a[(row + at) * k + first + x] : 0.0f;
            b_tile[y][x + at] = first + y < k && column + at < n ? b[(first + y) * n + column + at] : 0.0f;
        }
        __syncthreads();
        for (int p = 0; p < SIDE; p++) {
            float from_a[EACH], from_b[EACH];
            for (int i = 0; i < EACH; i++) from_a[i] = a_tile[y + i * SIDE][p], from_b[i] = b_tile[p][x + i * SIDE];
            for (int i = 0; i < EACH; i++)
                for (int j = 0; j < EACH; j++) sums[i][j] += from_a[i] * from_b[j];
        }
        __syncthreads();
    }
    for (int i = 0; i < EACH; i++)
        for (int j = 0; j < EACH; j++)
            if (row + i * SIDE < m && column + j * SIDE < n) c[(row + i * SIDE) * n + column + j * SIDE] = sums[i][j];
}
