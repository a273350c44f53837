#include "device/pixel.cuh"

extern "C" __global__ void sobel(const unsigned char* input, unsigned char* output, int width, int height) {
    int x = blockIdx.x * blockDim.x + threadIdx.x;
    int y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= width || y >= height) return;
    int across = 0, down = 0;
    for (int d = -1; d <= 1; d++) {
        int weight = d == 0 ? 2 : 1;
        across += weight * (pixel(input, x + 1, y + d, width, height) - pixel(input, x - 1, y + d, width, height));
        down += weight * (pixel(input, x + d, y + 1, width, height) - pixel(input, x + d, y - 1, width, height));
    }
    output[y * width + x] = min(255, (int)(sqrtf(across * across + down * down) + 0.5f));
}
