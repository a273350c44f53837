// Written with the usual headers, a device function and double precision.

#include <cuda_runtime.h>
#include <math.h>
#include <stdint.h>

__device__ double at(const uint8_t* image, int x, int y, int width, int height) {
    x = x < 0 ? 0 : x >= width ? width - 1 : x;
    y = y < 0 ? 0 : y >= height ? height - 1 : y;
    return image[(size_t)y * width + x];
}

__global__ void sobel(const uint8_t* __restrict__ in, uint8_t* __restrict__ out, int w, int h) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x < w && y < h) {
        double falling = at(in, x + 1, y + 1, w, h) - at(in, x - 1, y - 1, w, h);
        double rising = at(in, x + 1, y - 1, w, h) - at(in, x - 1, y + 1, w, h);
        double gx = falling + rising + 2 * (at(in, x + 1, y, w, h) - at(in, x - 1, y, w, h));
        double gy = falling - rising + 2 * (at(in, x, y + 1, w, h) - at(in, x, y - 1, w, h));
        out[(size_t)y * w + x] = (uint8_t)fmin(255.0, floor(sqrt(gx * gx + gy * gy) + 0.5));
    }
}
