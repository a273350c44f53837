// The kernels of the Rust rung, behind ordinary host code.

#include "lab.h"

#include "kernel.cu"

void reduce(const float *values, float *total, size_t n) {
    float *values_on_gpu, *total_on_gpu;
    cudaMalloc(&values_on_gpu, n * sizeof(float));
    cudaMalloc(&total_on_gpu, sizeof(float));
    cudaMemcpy(values_on_gpu, values, n * sizeof(float), cudaMemcpyHostToDevice);
    cudaMemset(total_on_gpu, 0, sizeof(float));

    // The grid is rounded up to whole blocks.
    reduce<<<(n + 255) / 256, 256>>>(values_on_gpu, total_on_gpu, (int)n);

    cudaMemcpy(total, total_on_gpu, sizeof(float), cudaMemcpyDeviceToHost);
    cudaFree(values_on_gpu);
    cudaFree(total_on_gpu);
}
