// Many images on the GPU. README.md has the definition and the tasks.

#include "lab.h"

// Writes the edge strength of one pixel of one image. Pixel (x, y) is at y * width + x.
// The grid is two-dimensional. It covers the image, and usually reaches past its edges.
__global__ void filter(const uint8_t *input, uint8_t *output, int width, int height) {
    // TODO: your kernel from the Sobel lab fits here.
}

// The host's side is right as it is, and slow. It copies each image to the GPU, filters it there, and copies back.
void sobel_batch(const uint8_t *input, uint8_t *output, const int32_t sizes[][2], size_t images) {
    for (size_t image = 0, start = 0; image < images; image++) {
        int width = sizes[image][0], height = sizes[image][1];
        size_t bytes = (size_t)width * height;
        uint8_t *pixels, *edges;
        cudaMalloc(&pixels, bytes);
        cudaMalloc(&edges, bytes);
        cudaMemcpy(pixels, input + start, bytes, cudaMemcpyHostToDevice);
        // At least one thread for each pixel, in blocks of 32 x 8.
        filter<<<dim3((width + 31) / 32, (height + 7) / 8), dim3(32, 8)>>>(pixels, edges, width, height);
        cudaMemcpy(output + start, edges, bytes, cudaMemcpyDeviceToHost);
        cudaFree(pixels);
        cudaFree(edges);
        start += bytes;
    }
}
