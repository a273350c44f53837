// Both arrays are pinned where they lie, and the images take turns among a few streams.

#include "lab.h"

#include "kernel.cu"

void sobel_batch(const uint8_t *input, uint8_t *output, const int32_t sizes[][2], size_t images) {
    size_t total = 0;
    for (size_t image = 0; image < images; image++) total += (size_t)sizes[image][0] * sizes[image][1];
    uint8_t *pixels, *edges;
    cudaMalloc(&pixels, total);
    cudaMalloc(&edges, total);
    cudaHostRegister((void *)input, total, cudaHostRegisterDefault);
    cudaHostRegister(output, total, cudaHostRegisterDefault);
    cudaStream_t streams[3];
    for (cudaStream_t &stream : streams) cudaStreamCreate(&stream);

    for (size_t image = 0, start = 0; image < images; image++) {
        int width = sizes[image][0], height = sizes[image][1];
        size_t bytes = (size_t)width * height;
        cudaStream_t stream = streams[image % 3];
        dim3 grid((width + 31) / 32, (height + 7) / 8);
        cudaMemcpyAsync(pixels + start, input + start, bytes, cudaMemcpyHostToDevice, stream);
        sobel<<<grid, dim3(32, 8), 0, stream>>>(pixels + start, edges + start, width, height);
        cudaMemcpyAsync(output + start, edges + start, bytes, cudaMemcpyDeviceToHost, stream);
        start += bytes;
    }

    cudaDeviceSynchronize();
    for (cudaStream_t stream : streams) cudaStreamDestroy(stream);
    cudaHostUnregister((void *)input);
    cudaHostUnregister(output);
    cudaFree(pixels);
    cudaFree(edges);
}
