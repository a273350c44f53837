// Launches that leave most of the card idle.

__global__ void scale(const float* in, float* out, int n) {
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) out[i] = 3 * in[i];
}

__global__ void largest_alone(const float* in, float* out, int n) {
    float most = in[0];
    for (int i = 1; i < n; i++)
        if (in[i] > most) most = in[i];
    *out = most;
}

__global__ void largest_one_block(const float* in, float* out, int n) {
    __shared__ float s[1024];
    float most = in[0];
    for (int i = threadIdx.x; i < n; i += blockDim.x) most = fmaxf(most, in[i]);
    s[threadIdx.x] = most;
    for (int d = blockDim.x / 2; d > 0; d /= 2) {
        __syncthreads();
        if (threadIdx.x < d) s[threadIdx.x] = fmaxf(s[threadIdx.x], s[threadIdx.x + d]);
    }
    if (threadIdx.x == 0) *out = s[0];
}

__global__ void logistic_map(const float* in, float* out, int n, int steps) {
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) {
        float x = in[i];
        for (int k = 0; k < steps; k++) x = 3.7f * x * (1 - x);
        out[i] = x;
    }
}

__global__ void running_columns(const float* in, float* out, int rows, int cols) {
    int col = blockIdx.x * blockDim.x + threadIdx.x;
    float sum = 0;
    for (int row = 0; row < rows; row++) out[row * cols + col] = sum += in[row * cols + col];
}

__global__ void running_columns_restrict(const float* __restrict__ in, float* __restrict__ out, int rows, int cols) {
    int col = blockIdx.x * blockDim.x + threadIdx.x;
    float sum = 0;
#pragma unroll 8
    for (int row = 0; row < rows; row++) out[row * cols + col] = sum += in[row * cols + col];
}
