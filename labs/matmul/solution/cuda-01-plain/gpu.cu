// The kernels of the Rust rung, behind ordinary host code.

#include "lab.h"

#include "kernel.cu"

void matmul(const float *a, const float *b, float *c, size_t m, size_t n, size_t k) {
    float *a_on_gpu, *b_on_gpu, *c_on_gpu;
    cudaMalloc(&a_on_gpu, m * k * sizeof(float));
    cudaMalloc(&b_on_gpu, k * n * sizeof(float));
    cudaMalloc(&c_on_gpu, m * n * sizeof(float));
    cudaMemcpy(a_on_gpu, a, m * k * sizeof(float), cudaMemcpyHostToDevice);
    cudaMemcpy(b_on_gpu, b, k * n * sizeof(float), cudaMemcpyHostToDevice);

    // x runs along a row, and y down a column. The grid is rounded up to whole blocks.
    dim3 grid((n + 15) / 16, (m + 15) / 16), block(16, 16);
    matmul<<<grid, block>>>(a_on_gpu, b_on_gpu, c_on_gpu, (int)m, (int)n, (int)k);

    cudaMemcpy(c, c_on_gpu, m * n * sizeof(float), cudaMemcpyDeviceToHost);
    cudaFree(a_on_gpu);
    cudaFree(b_on_gpu);
    cudaFree(c_on_gpu);
}
