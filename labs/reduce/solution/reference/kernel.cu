// Wide loads and shuffles.
//
// Changed: a thread loads 16 bytes at a time, and a warp adds its sums in registers.
// Limit relieved: too few bytes in flight to cover the latency of memory. What is left is its bandwidth.

__device__ float warp_sum(float sum) {
    for (int offset = 16; offset > 0; offset /= 2) sum += __shfl_down_sync(0xffffffff, sum, offset);
    return sum;
}

extern "C" __global__ void reduce(const float* values, float* total, int n) {
    __shared__ float of_warp[32];
    int t = threadIdx.x, first = blockIdx.x * blockDim.x + t, quads = n / 4;
    float sum = first < n % 4 ? values[4 * quads + first] : 0.0f;
#pragma unroll 4
    for (int i = first; i < quads; i += gridDim.x * blockDim.x) {
        float4 quad = reinterpret_cast<const float4*>(values)[i];
        sum += (quad.x + quad.y) + (quad.z + quad.w);
    }
    sum = warp_sum(sum);
    if (t % 32 == 0) of_warp[t / 32] = sum;
    __syncthreads();
    if (t < 32) {
        sum = warp_sum(t < blockDim.x / 32 ? of_warp[t] : 0.0f);
        if (t == 0) atomicAdd(total, sum);
    }
}
