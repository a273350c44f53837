// A histogram on the GPU. README.md has the definition and the tasks.

#include "lab.h"

// Adds 1 to counts[value] for each of the n values. The 256 counts start at 0.
// There are at least n threads, in blocks of 256.
__global__ void count(const uint8_t *values, uint32_t *counts, int n) {
    // TODO: find this thread's value from blockIdx.x, blockDim.x and threadIdx.x, and count it.
}

// The host's side works as it is: it copies the values to the GPU, sets the counts there to 0, and copies them back.
void histogram(const uint8_t *values, uint32_t *counts, size_t n) {
    uint8_t *values_on_gpu;
    uint32_t *counts_on_gpu;
    cudaMalloc(&values_on_gpu, n);
    cudaMalloc(&counts_on_gpu, 256 * sizeof(uint32_t));
    cudaMemcpy(values_on_gpu, values, n, cudaMemcpyHostToDevice);
    cudaMemset(counts_on_gpu, 0, 256 * sizeof(uint32_t));

    // The grid is rounded up to whole blocks.
    count<<<(n + 255) / 256, 256>>>(values_on_gpu, counts_on_gpu, (int)n);

    cudaMemcpy(counts, counts_on_gpu, 256 * sizeof(uint32_t), cudaMemcpyDeviceToHost);
    cudaFree(values_on_gpu);
    cudaFree(counts_on_gpu);
}
