// Threads that update the same places.

__global__ void histogram_global(const unsigned char* in, unsigned* bins, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) atomicAdd(&bins[in[i]], 1);
}

__global__ void histogram_shared(const unsigned char* in, unsigned* bins, int n) {
    __shared__ unsigned own[256];
    own[threadIdx.x] = 0;
    __syncthreads();
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) atomicAdd(&own[in[i]], 1);
    __syncthreads();
    atomicAdd(&bins[threadIdx.x], own[threadIdx.x]);
}

__global__ void deposit(const float* mass, const unsigned* cell, float* cells, unsigned count, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) atomicAdd(&cells[cell[i] % count], mass[i]);
}

__global__ void deposit_shared(const float* mass, const unsigned* cell, float* cells, unsigned count, int n) {
    __shared__ float own[64];
    if (threadIdx.x < count) own[threadIdx.x] = 0;
    __syncthreads();
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x)
        atomicAdd(&own[cell[i] % count], mass[i]);
    __syncthreads();
    if (threadIdx.x < count) atomicAdd(&cells[threadIdx.x], own[threadIdx.x]);
}

__global__ void total_one_address(const float* in, float* total, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) atomicAdd(total, in[i]);
}

__global__ void total_in_shared(const float* in, float* total, int n) {
    __shared__ float own;
    if (threadIdx.x == 0) own = 0;
    __syncthreads();
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) atomicAdd(&own, in[i]);
    __syncthreads();
    if (threadIdx.x == 0) atomicAdd(total, own);
}

__global__ void total_a_lane(const float* in, float* totals, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) atomicAdd(&totals[threadIdx.x % 32], in[i]);
}

__global__ void keep_small(const float* in, float* out, unsigned* count, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n && in[i] < 0.3f) out[atomicAdd(count, 1) % n] = in[i];
}

__global__ void keep_small_by_block(const float* in, float* out, unsigned* count, int n) {
    __shared__ unsigned kept, start;
    if (threadIdx.x == 0) kept = 0;
    __syncthreads();
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    bool keeps = i < n && in[i] < 0.3f;
    unsigned place = keeps ? atomicAdd(&kept, 1) : 0;
    __syncthreads();
    if (threadIdx.x == 0) start = atomicAdd(count, kept);
    __syncthreads();
    if (keeps) out[(start + place) % n] = in[i];
}
