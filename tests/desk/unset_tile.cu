extern "C" __global__ void reduce(const float* values, float* total, int n) {
    __shared__ float tile[256];
    __shared__ int flag;
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (threadIdx.x == 0) flag = -5;
    if (i < n) tile[threadIdx.x] = values[i];
    __syncthreads();
    if (threadIdx.x == 0) {
        for (int k = 0; k < 2; k++)
            atomicAdd(total, tile[k]);
    }
}
