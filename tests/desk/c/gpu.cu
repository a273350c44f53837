#include "lab.h"
#include "launch.cuh"

void sobel(const uint8_t *input, uint8_t *output, size_t width, size_t height) {
    uint8_t *in, *out;
    cudaMalloc(&in, width * height);
    cudaMalloc(&out, width * height);
    cudaMemcpy(in, input, width * height, cudaMemcpyHostToDevice);
    launch(in, out, width, height);
    cudaMemcpy(output, out, width * height, cudaMemcpyDeviceToHost);
    cudaFree(in);
    cudaFree(out);
}
