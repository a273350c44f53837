// A private copy for each block.
//
// Changed: a block counts many values in shared memory, and adds its 256 counts to the real ones at the end.
// Limit relieved: the queues in global memory. Each multiprocessor now has counters of its own, and near at hand.

extern "C" __global__ void histogram(const unsigned char* values, unsigned* counts, int n) {
    __shared__ unsigned copy[256];
    int t = threadIdx.x, stride = gridDim.x * blockDim.x;
    copy[t] = 0;
    __syncthreads();  // Nobody counts until every bin is clear.
    for (int i = blockIdx.x * blockDim.x + t; i < n; i += stride) atomicAdd(&copy[values[i]], 1);
    __syncthreads();  // Nobody hands in until everybody has counted.
    atomicAdd(&counts[t], copy[t]);
}
