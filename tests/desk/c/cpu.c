#include "lab.h"
#include "edges.h"

void sobel(const uint8_t *input, uint8_t *output, size_t width, size_t height) {
#pragma omp parallel for
    for (size_t y = 0; y < height; y++)
        for (size_t x = 0; x < width; x++) output[y * width + x] = strength(input, x, y, width, height);
}
