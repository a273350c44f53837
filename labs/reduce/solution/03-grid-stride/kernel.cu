// Many values a thread.
//
// Changed: the grid fills the card once, and each thread strides through the array with a sum in a register.
// Limit relieved: the tree's barriers and the atomic addition, now paid once for hundreds of values a thread.

extern "C" __global__ void reduce(const float* values, float* total, int n) {
    __shared__ float sums[256];
    int t = threadIdx.x;
    float sum = 0.0f;
    for (int i = blockIdx.x * blockDim.x + t; i < n; i += gridDim.x * blockDim.x) sum += values[i];
    sums[t] = sum;
    for (int live = blockDim.x / 2; live > 0; live /= 2) {
        __syncthreads();
        if (t < live) sums[t] += sums[t + live];
    }
    if (t == 0) atomicAdd(total, sums[0]);
}
