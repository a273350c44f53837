// The kernels of the Rust rung, behind ordinary host code.

#include "lab.h"

#include "kernel.cu"

void histogram(const uint8_t *values, uint32_t *counts, size_t n) {
    uint8_t *values_on_gpu;
    uint32_t *counts_on_gpu;
    cudaMalloc(&values_on_gpu, n);
    cudaMalloc(&counts_on_gpu, 256 * sizeof(uint32_t));
    cudaMemcpy(values_on_gpu, values, n, cudaMemcpyHostToDevice);
    cudaMemset(counts_on_gpu, 0, 256 * sizeof(uint32_t));

    // The grid is rounded up to whole blocks.
    histogram<<<(n + 255) / 256, 256>>>(values_on_gpu, counts_on_gpu, (int)n);

    cudaMemcpy(counts, counts_on_gpu, 256 * sizeof(uint32_t), cudaMemcpyDeviceToHost);
    cudaFree(values_on_gpu);
    cudaFree(counts_on_gpu);
}
