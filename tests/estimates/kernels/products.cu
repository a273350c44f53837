// Matrix products, and other sums over all pairs.

__global__ void matmul(const float* a, const float* b, float* c, int n) {
    int col = blockIdx.x * blockDim.x + threadIdx.x, row = blockIdx.y * blockDim.y + threadIdx.y;
    if (row >= n || col >= n) return;
    float sum = 0;
    for (int k = 0; k < n; k++) sum += a[row * n + k] * b[k * n + col];
    c[row * n + col] = sum;
}

__global__ void matmul_swapped(const float* a, const float* b, float* c, int n) {
    int row = blockIdx.x * blockDim.x + threadIdx.x, col = blockIdx.y * blockDim.y + threadIdx.y;
    if (row >= n || col >= n) return;
    float sum = 0;
    for (int k = 0; k < n; k++) sum += a[row * n + k] * b[k * n + col];
    c[row * n + col] = sum;
}

__global__ void matmul_in_memory(const float* a, const float* b, float* c, int n) {
    int col = blockIdx.x * blockDim.x + threadIdx.x, row = blockIdx.y * blockDim.y + threadIdx.y;
    if (row >= n || col >= n) return;
    c[row * n + col] = 0;
    for (int k = 0; k < n; k++) c[row * n + col] += a[row * n + k] * b[k * n + col];
}

template <int TILE>
__device__ void tiled(const float* a, const float* b, float* c, int n) {
    __shared__ float as[TILE][TILE], bs[TILE][TILE];
    int tx = threadIdx.x, ty = threadIdx.y, col = blockIdx.x * TILE + tx, row = blockIdx.y * TILE + ty;
    float sum = 0;
    for (int t = 0; t < n; t += TILE) {
        as[ty][tx] = row < n && t + tx < n ? a[row * n + t + tx] : 0;
        bs[ty][tx] = col < n && t + ty < n ? b[(t + ty) * n + col] : 0;
        __syncthreads();
        for (int k = 0; k < TILE; k++) sum += as[ty][k] * bs[k][tx];
        __syncthreads();
    }
    if (row < n && col < n) c[row * n + col] = sum;
}

__global__ void matmul_tiles_16(const float* a, const float* b, float* c, int n) { tiled<16>(a, b, c, n); }
__global__ void matmul_tiles_32(const float* a, const float* b, float* c, int n) { tiled<32>(a, b, c, n); }

// 16 x 16 threads, each with R x R results.
template <int R>
__device__ void in_registers(const float* a, const float* b, float* c, int n) {
    const int SIDE = 16 * R;
    __shared__ float as[SIDE][16], bs[16][SIDE];
    int tx = threadIdx.x, ty = threadIdx.y, top = blockIdx.y * SIDE, left = blockIdx.x * SIDE;
    float sum[R][R] = {};
    for (int t = 0; t < n; t += 16) {
        for (int r = 0; r < R; r++) {
            as[ty + 16 * r][tx] = a[(top + ty + 16 * r) * n + t + tx];
            bs[ty][tx + 16 * r] = b[(t + ty) * n + left + tx + 16 * r];
        }
        __syncthreads();
        for (int k = 0; k < 16; k++)
            for (int i = 0; i < R; i++)
                for (int j = 0; j < R; j++) sum[i][j] += as[ty * R + i][k] * bs[k][tx * R + j];
        __syncthreads();
    }
    for (int i = 0; i < R; i++)
        for (int j = 0; j < R; j++) c[(top + ty * R + i) * n + left + tx * R + j] = sum[i][j];
}

__global__ void matmul_4_by_4(const float* a, const float* b, float* c, int n) { in_registers<4>(a, b, c, n); }
__global__ void matmul_8_by_8(const float* a, const float* b, float* c, int n) { in_registers<8>(a, b, c, n); }

__global__ void distances(const float* points, float* out, int n, int dims) {
    int j = blockIdx.x * blockDim.x + threadIdx.x, i = blockIdx.y * blockDim.y + threadIdx.y;
    float sum = 0;
    for (int k = 0; k < dims; k++) {
        float d = points[i * dims + k] - points[j * dims + k];
        sum += d * d;
    }
    out[i * n + j] = sqrtf(sum);
}

__global__ void distances_transposed(const float* points, float* out, int n, int dims) {
    int j = blockIdx.x * blockDim.x + threadIdx.x, i = blockIdx.y * blockDim.y + threadIdx.y;
    float sum = 0;
    for (int k = 0; k < dims; k++) {
        float d = points[k * n + i] - points[k * n + j];
        sum += d * d;
    }
    out[i * n + j] = sqrtf(sum);
}

__global__ void distances_tiled(const float* points, float* out, int n, int dims) {
    __shared__ float first[16][17], second[16][17];
    int tx = threadIdx.x, ty = threadIdx.y;
    float sum = 0;
    for (int t = 0; t < dims; t += 16) {
        first[ty][tx] = points[(blockIdx.y * 16 + ty) * dims + t + tx];
        second[ty][tx] = points[(blockIdx.x * 16 + ty) * dims + t + tx];
        __syncthreads();
        for (int k = 0; k < 16; k++) {
            float d = first[ty][k] - second[tx][k];
            sum += d * d;
        }
        __syncthreads();
    }
    out[(blockIdx.y * 16 + ty) * n + blockIdx.x * 16 + tx] = sqrtf(sum);
}

__global__ void shortcut(const float* d, float* r, int n) {
    int j = blockIdx.x * blockDim.x + threadIdx.x, i = blockIdx.y * blockDim.y + threadIdx.y;
    if (i >= n || j >= n) return;
    float best = 1e30f;
    for (int k = 0; k < n; k++) best = fminf(best, d[n * i + k] + d[n * k + j]);
    r[n * i + j] = best;
}

__global__ void shortcut_swapped(const float* d, float* r, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x, j = blockIdx.y * blockDim.y + threadIdx.y;
    if (i >= n || j >= n) return;
    float best = 1e30f;
    for (int k = 0; k < n; k++) best = fminf(best, d[n * i + k] + d[n * k + j]);
    r[n * i + j] = best;
}

__global__ void shortcut_in_registers(const float* d, const float* transposed, float* r, int n) {
    int i0 = blockIdx.y * 64 + threadIdx.y, j0 = blockIdx.x * 64 + threadIdx.x;
    float best[8][8];
    for (int i = 0; i < 8; i++)
        for (int j = 0; j < 8; j++) best[i][j] = 1e30f;
    for (int k = 0; k < n; k++) {
        float x[8], y[8];
        for (int i = 0; i < 8; i++) x[i] = transposed[n * k + i0 + 8 * i];
        for (int j = 0; j < 8; j++) y[j] = d[n * k + j0 + 8 * j];
        for (int i = 0; i < 8; i++)
            for (int j = 0; j < 8; j++) best[i][j] = fminf(best[i][j], x[i] + y[j]);
    }
    for (int i = 0; i < 8; i++)
        for (int j = 0; j < 8; j++) r[n * (i0 + 8 * i) + j0 + 8 * j] = best[i][j];
}
