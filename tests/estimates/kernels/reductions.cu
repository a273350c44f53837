// Many values become few.

__global__ void sum_modulo(const float* in, float* out) {
    __shared__ float s[256];
    int t = threadIdx.x;
    s[t] = in[blockIdx.x * blockDim.x + t];
    __syncthreads();
    for (int d = 1; d < blockDim.x; d *= 2) {
        if (t % (2 * d) == 0) s[t] += s[t + d];
        __syncthreads();
    }
    if (t == 0) out[blockIdx.x] = s[0];
}

__global__ void sum_strided(const float* in, float* out) {
    __shared__ float s[256];
    int t = threadIdx.x;
    s[t] = in[blockIdx.x * blockDim.x + t];
    __syncthreads();
    for (int d = 1; d < blockDim.x; d *= 2) {
        int i = 2 * d * t;
        if (i < blockDim.x) s[i] += s[i + d];
        __syncthreads();
    }
    if (t == 0) out[blockIdx.x] = s[0];
}

__global__ void sum_sequential(const float* in, float* out) {
    extern __shared__ float part[];
    int t = threadIdx.x;
    part[t] = in[blockIdx.x * blockDim.x + t];
    __syncthreads();
    for (int d = blockDim.x / 2; d > 0; d /= 2) {
        if (t < d) part[t] += part[t + d];
        __syncthreads();
    }
    if (t == 0) out[blockIdx.x] = part[0];
}

__device__ float warp_sum(float value) {
    for (int d = 16; d > 0; d /= 2) value += __shfl_xor_sync(0xffffffff, value, d);
    return value;
}

__global__ void sum_shuffles(const float* in, float* out, int n) {
    float sum = 0;
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) sum += in[i];
    sum = warp_sum(sum);
    if (threadIdx.x % 32 == 0) atomicAdd(out, sum);
}

__global__ void dot_tree(const float* a, const float* b, float* out) {
    __shared__ float s[512];
    int t = threadIdx.x, i = blockIdx.x * 512 + t;
    s[t] = a[i] * b[i];
    for (int d = 256; d > 0; d >>= 1) {
        __syncthreads();
        if (t < d) s[t] += s[t + d];
    }
    if (t == 0) atomicAdd(out, s[0]);
}

__global__ void dot_first_thread_adds(const float* a, const float* b, float* out) {
    __shared__ float s[512];
    int t = threadIdx.x, i = blockIdx.x * 512 + t;
    s[t] = a[i] * b[i];
    __syncthreads();
    if (t != 0) return;
    float sum = 0;
    for (int k = 0; k < blockDim.x; k++) sum += s[k];
    atomicAdd(out, sum);
}

__global__ void dot_warps(const float* a, const float* b, float* out) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    float sum = warp_sum(a[i] * b[i]);
    if (threadIdx.x % 32 == 0) atomicAdd(out, sum);
}

__global__ void softmax_thread_a_row(const float* in, float* out, int cols) {
    int start = (blockIdx.x * blockDim.x + threadIdx.x) * cols;
    float most = -1e30f, sum = 0;
    for (int j = 0; j < cols; j++) most = fmaxf(most, in[start + j]);
    for (int j = 0; j < cols; j++) sum += expf(in[start + j] - most);
    for (int j = 0; j < cols; j++) out[start + j] = expf(in[start + j] - most) / sum;
}

__global__ void softmax_warp_a_row(const float* in, float* out, int cols) {
    int start = (blockIdx.x * blockDim.x + threadIdx.x) / 32 * cols, lane = threadIdx.x % 32;
    float most = -1e30f, sum = 0;
    for (int j = lane; j < cols; j += 32) most = fmaxf(most, in[start + j]);
    for (int d = 16; d > 0; d /= 2) most = fmaxf(most, __shfl_xor_sync(0xffffffff, most, d));
    for (int j = lane; j < cols; j += 32) sum += expf(in[start + j] - most);
    sum = warp_sum(sum);
    for (int j = lane; j < cols; j += 32) out[start + j] = expf(in[start + j] - most) / sum;
}

__global__ void scan_doubling(const float* in, float* out) {
    __shared__ float s[1024];
    int t = threadIdx.x, i = blockIdx.x * 1024 + t;
    s[t] = in[i];
    for (int d = 1; d < 1024; d *= 2) {
        __syncthreads();
        float before = t >= d ? s[t - d] : 0;
        __syncthreads();
        s[t] += before;
    }
    out[i] = s[t];
}

__global__ void scan_up_and_down(const float* in, float* out) {
    __shared__ float s[1024];
    int t = threadIdx.x, i = blockIdx.x * 1024 + t;
    s[t] = in[i];
    s[t + 512] = in[i + 512];
    for (int d = 1; d <= 512; d *= 2) {
        __syncthreads();
        int k = (t + 1) * 2 * d - 1;
        if (k < 1024) s[k] += s[k - d];
    }
    for (int d = 256; d > 0; d /= 2) {
        __syncthreads();
        int k = (t + 1) * 2 * d - 1;
        if (k + d < 1024) s[k + d] += s[k];
    }
    __syncthreads();
    out[i] = s[t];
    out[i + 512] = s[t + 512];
}

__global__ void scan_shuffles(const float* in, float* out) {
    __shared__ float totals[32];
    int lane = threadIdx.x % 32, warp = threadIdx.x / 32, i = blockIdx.x * 1024 + threadIdx.x;
    float value = in[i];
    for (int d = 1; d < 32; d *= 2) {
        float before = __shfl_up_sync(0xffffffff, value, d);
        if (lane >= d) value += before;
    }
    if (lane == 31) totals[warp] = value;
    __syncthreads();
    out[i] = value + warp_sum(lane < warp ? totals[lane] : 0);
}
