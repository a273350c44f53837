#include "inc/pixel.h"
#include "launch.cuh"

__global__ void edges(const uint8_t *input, uint8_t *output, int width, int height) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= width * height) return;
    int x = i % width, y = i / width, across = 0, down = 0;
    for (int d = -1; d <= 1; d++) {
        int weight = d == 0 ? 2 : 1;
        across += weight * (pixel(input, x + 1, y + d, width, height) - pixel(input, x - 1, y + d, width, height));
        down += weight * (pixel(input, x + d, y + 1, width, height) - pixel(input, x + d, y - 1, width, height));
    }
    output[i] = min(255, (int)(sqrtf(across * across + down * down) + 0.5f));
}

void launch(const uint8_t *input, uint8_t *output, int width, int height) {
    edges<<<(width * height + 63) / 64, 64>>>(input, output, width, height);
}
