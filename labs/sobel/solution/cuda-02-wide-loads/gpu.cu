// Host code that picks a kernel by the image's width: see kernel.cu.

#include "lab.h"

#include "kernel.cu"

void sobel(const uint8_t *input, uint8_t *output, size_t width, size_t height) {
    size_t bytes = width * height;
    uint8_t *input_on_gpu, *output_on_gpu;
    cudaMalloc(&input_on_gpu, bytes);
    cudaMalloc(&output_on_gpu, bytes);
    cudaMemcpy(input_on_gpu, input, bytes, cudaMemcpyHostToDevice);

    if (width % PIXELS == 0) {
        dim3 block(32, parlab_tunable("block", 128) / 32);
        dim3 grid((width / PIXELS + block.x - 1) / block.x, (height + block.y - 1) / block.y);
        sobel_aligned<<<grid, block>>>(input_on_gpu, output_on_gpu, width, height);
    } else {
        dim3 grid((width + 31) / 32, (height + 7) / 8);
        sobel_pixels<<<grid, dim3(32, 8)>>>(input_on_gpu, output_on_gpu, width, height);
    }

    cudaMemcpy(output, output_on_gpu, bytes, cudaMemcpyDeviceToHost);
    cudaFree(input_on_gpu);
    cudaFree(output_on_gpu);
}
