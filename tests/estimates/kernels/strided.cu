// Neighbouring threads do not always touch neighbouring addresses.

struct Particle { float x, y, z, vx, vy, vz, mass, charge; };

__global__ void drift_structs(Particle* p, float dt, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    p[i].x += p[i].vx * dt;
    p[i].y += p[i].vy * dt;
    p[i].z += p[i].vz * dt;
}

__global__ void drift_arrays(float* p, float dt, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    for (int axis = 0; axis < 3; axis++) p[axis * n + i] += p[(3 + axis) * n + i] * dt;
}

__global__ void every_nth(const float* in, float* out, int stride, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) out[i] = in[(size_t)i * stride];
}

__global__ void scale_by_rows(const float* in, float* out, int n) {
    int col = blockIdx.x * blockDim.x + threadIdx.x, row = blockIdx.y * blockDim.y + threadIdx.y;
    if (row < n && col < n) out[row * n + col] = 2 * in[row * n + col];
}

__global__ void scale_by_columns(const float* in, float* out, int n) {
    int row = blockIdx.x * blockDim.x + threadIdx.x, col = blockIdx.y * blockDim.y + threadIdx.y;
    if (row < n && col < n) out[row * n + col] = 2 * in[row * n + col];
}

__global__ void matvec_thread_a_row(const float* a, const float* x, float* y, int rows, int cols) {
    int row = blockIdx.x * blockDim.x + threadIdx.x;
    if (row >= rows) return;
    float sum = 0;
    for (int j = 0; j < cols; j++) sum += a[row * cols + j] * x[j];
    y[row] = sum;
}

__global__ void matvec_column_major(const float* a, const float* x, float* y, int rows, int cols) {
    int row = blockIdx.x * blockDim.x + threadIdx.x;
    if (row >= rows) return;
    float sum = 0;
    for (int j = 0; j < cols; j++) sum += a[j * rows + row] * x[j];
    y[row] = sum;
}

__global__ void matvec_warp_a_row(const float* a, const float* x, float* y, int rows, int cols) {
    int row = (blockIdx.x * blockDim.x + threadIdx.x) / 32, lane = threadIdx.x % 32;
    if (row >= rows) return;
    float sum = 0;
    for (int j = lane; j < cols; j += 32) sum += a[row * cols + j] * x[j];
    for (int d = 16; d > 0; d /= 2) sum += __shfl_down_sync(0xffffffff, sum, d);
    if (lane == 0) y[row] = sum;
}
