// Only the first and the last column need clamping. Without it the loop over the rest has no branch, and becomes SIMD.

#include <math.h>

#include "lab.h"

static inline uint8_t edge(const uint8_t *up, const uint8_t *row, const uint8_t *down, size_t left, size_t x,
                           size_t right) {
    // A gradient fits in 16 bits, of which a vector holds twice as many.
    int16_t gx = (up[right] + 2 * row[right] + down[right]) - (up[left] + 2 * row[left] + down[left]);
    int16_t gy = (down[left] + 2 * down[x] + down[right]) - (up[left] + 2 * up[x] + up[right]);
    int length = (int)(sqrtf(gx * gx + gy * gy) + 0.5f);
    return length < 255 ? length : 255;
}

void sobel(const uint8_t *input, uint8_t *output, size_t width, size_t height) {
    size_t last = width - 1;
#pragma omp parallel for
    for (size_t y = 0; y < height; y++) {
        const uint8_t *row = input + y * width;
        const uint8_t *up = y > 0 ? row - width : row, *down = y + 1 < height ? row + width : row;
        uint8_t *out = output + y * width;
        out[0] = edge(up, row, down, 0, 0, last > 0);
#pragma omp simd
        for (size_t x = 1; x < last; x++) out[x] = edge(up, row, down, x - 1, x, x + 1);
        out[last] = edge(up, row, down, last - (last > 0), last, last);
    }
}
