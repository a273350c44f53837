// Rows become columns.

__global__ void transpose_scattered_writes(const float* in, float* out, int n) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x < n && y < n) out[x * n + y] = in[y * n + x];
}

__global__ void transpose_scattered_reads(const float* in, float* out, int n) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x < n && y < n) out[y * n + x] = in[x * n + y];
}

template <typename T, int PAD>
__device__ void through_a_tile(const T* in, T* out, int n) {
    __shared__ T tile[32][32 + PAD];
    int x = blockIdx.x * 32 + threadIdx.x, y = blockIdx.y * 32 + threadIdx.y;
    for (int j = 0; j < 32; j += blockDim.y)
        if (x < n && y + j < n) tile[threadIdx.y + j][threadIdx.x] = in[(y + j) * n + x];
    __syncthreads();
    x = blockIdx.y * 32 + threadIdx.x;
    y = blockIdx.x * 32 + threadIdx.y;
    for (int j = 0; j < 32; j += blockDim.y)
        if (x < n && y + j < n) out[(y + j) * n + x] = tile[threadIdx.x][threadIdx.y + j];
}

__global__ void transpose_tile(const float* in, float* out, int n) { through_a_tile<float, 0>(in, out, n); }
__global__ void transpose_padded(const float* in, float* out, int n) { through_a_tile<float, 1>(in, out, n); }
__global__ void transpose_doubles_tile(const double* in, double* out, int n) { through_a_tile<double, 0>(in, out, n); }
__global__ void transpose_doubles_padded(const double* in, double* out, int n) { through_a_tile<double, 1>(in, out, n); }

__global__ void transpose_doubles_flat(const double* in, double* out, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n * n) out[i % n * n + i / n] = in[i];
}

__global__ void transpose_doubles_thread_a_row(const double* in, double* out, int n) {
    int row = blockIdx.x * blockDim.x + threadIdx.x;
    if (row >= n) return;
    for (int col = 0; col < n; col++) out[col * n + row] = in[row * n + col];
}
