// The kernels of the Rust rung, behind ordinary host code.

#include "lab.h"

#include "kernel.cu"

void sobel(const uint8_t *input, uint8_t *output, size_t width, size_t height) {
    size_t bytes = width * height;
    uint8_t *input_on_gpu, *output_on_gpu;
    cudaMalloc(&input_on_gpu, bytes);
    cudaMalloc(&output_on_gpu, bytes);
    cudaMemcpy(input_on_gpu, input, bytes, cudaMemcpyHostToDevice);

    // A block covers 32 x 8 pixels, and the grid is rounded up to whole blocks.
    dim3 block(32, parlab_tunable("block", 256) / 32);
    dim3 grid((width + block.x - 1) / block.x, (height + block.y - 1) / block.y);
    sobel<<<grid, block>>>(input_on_gpu, output_on_gpu, (int)width, (int)height);

    cudaMemcpy(output, output_on_gpu, bytes, cudaMemcpyDeviceToHost);
    cudaFree(input_on_gpu);
    cudaFree(output_on_gpu);
}
