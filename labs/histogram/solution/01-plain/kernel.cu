// The definition, one thread a value. An atomic addition cannot be interrupted, so no count is lost; but the whole
// card queues at 256 addresses, and at a single one if the values are alike.

extern "C" __global__ void histogram(const unsigned char* values, unsigned* counts, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) atomicAdd(&counts[values[i]], 1);
}
