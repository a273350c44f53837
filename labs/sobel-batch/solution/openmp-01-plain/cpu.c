// One thread walks through the batch, and makes a task of each image.

#include <math.h>

#include "lab.h"

static void sobel(const uint8_t *input, uint8_t *output, size_t width, size_t height) {
    for (size_t y = 0; y < height; y++) {
        const uint8_t *row = input + y * width;
        const uint8_t *up = y > 0 ? row - width : row, *down = y + 1 < height ? row + width : row;
        for (size_t x = 0; x < width; x++) {
            size_t left = x > 0 ? x - 1 : 0, right = x + 1 < width ? x + 1 : x;
            int gx = (up[right] + 2 * row[right] + down[right]) - (up[left] + 2 * row[left] + down[left]);
            int gy = (down[left] + 2 * down[x] + down[right]) - (up[left] + 2 * up[x] + up[right]);
            int length = (int)(sqrtf(gx * gx + gy * gy) + 0.5f);
            output[y * width + x] = length < 255 ? length : 255;
        }
    }
}

void sobel_batch(const uint8_t *input, uint8_t *output, const int32_t sizes[][2], size_t images) {
#pragma omp parallel
#pragma omp single
    for (size_t image = 0, start = 0; image < images; image++) {
        // A task takes a copy of `image` and `start` along.
#pragma omp task
        sobel(input + start, output + start, sizes[image][0], sizes[image][1]);
        start += (size_t)sizes[image][0] * sizes[image][1];
    }
}
