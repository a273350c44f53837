// Sobel on the GPU. README.md has the definition and the tasks.

#include "lab.h"

// Writes the edge strength of one pixel of `input` to `output`. Pixel (x, y) is at y * width + x.
// The grid is two-dimensional. It covers the image, and usually reaches past its edges.
__global__ void filter(const uint8_t *input, uint8_t *output, int width, int height) {
    // TODO: find this thread's pixel from blockIdx, blockDim and threadIdx, and compute it.
}

// The host's side works as it is: it copies the image to the GPU, launches the kernel, and copies the result back.
void sobel(const uint8_t *input, uint8_t *output, size_t width, size_t height) {
    size_t bytes = width * height;
    uint8_t *input_on_gpu, *output_on_gpu;
    cudaMalloc(&input_on_gpu, bytes);
    cudaMalloc(&output_on_gpu, bytes);
    cudaMemcpy(input_on_gpu, input, bytes, cudaMemcpyHostToDevice);

    // A block covers 32 x 8 pixels, and the grid is rounded up to whole blocks.
    dim3 block(32, parlab_tunable("block", 256) / 32);
    dim3 grid((width + block.x - 1) / block.x, (height + block.y - 1) / block.y);
    filter<<<grid, block>>>(input_on_gpu, output_on_gpu, (int)width, (int)height);

    cudaMemcpy(output, output_on_gpu, bytes, cudaMemcpyDeviceToHost);
    cudaFree(input_on_gpu);
    cudaFree(output_on_gpu);
}
