// A sum on the GPU. README.md has the definition and the tasks.

#include "lab.h"

// Adds the n values to *total, which starts at 0. There are at least n threads, in blocks of 256.
__global__ void add_up(const float *values, float *total, int n) {
    // TODO: find this thread's value from blockIdx.x, blockDim.x and threadIdx.x, and get it into the total.
}

// The host's side works as it is: it copies the values to the GPU, sets a total there to 0, and copies that back.
void reduce(const float *values, float *total, size_t n) {
    float *values_on_gpu, *total_on_gpu;
    cudaMalloc(&values_on_gpu, n * sizeof(float));
    cudaMalloc(&total_on_gpu, sizeof(float));
    cudaMemcpy(values_on_gpu, values, n * sizeof(float), cudaMemcpyHostToDevice);
    cudaMemset(total_on_gpu, 0, sizeof(float));

    // The grid is rounded up to whole blocks.
    add_up<<<(n + 255) / 256, 256>>>(values_on_gpu, total_on_gpu, (int)n);

    cudaMemcpy(total, total_on_gpu, sizeof(float), cudaMemcpyDeviceToHost);
    cudaFree(values_on_gpu);
    cudaFree(total_on_gpu);
}
