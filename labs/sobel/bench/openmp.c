/* The Sobel filter as a careful C programmer writes it: `omp parallel for` over the rows, the border apart, 16-bit
 * sums, and `omp simd` along each row. */

#include <math.h>
#include <omp.h>

#include "peer.h"

static inline uint8_t filter_pixel(const uint8_t *above, const uint8_t *centre, const uint8_t *below, size_t left,
                                   size_t x, size_t right) {
    int16_t gx = above[right] - above[left] + 2 * (centre[right] - centre[left]) + below[right] - below[left];
    int16_t gy = below[left] - above[left] + 2 * (below[x] - above[x]) + below[right] - above[right];
    int magnitude = (int)(sqrtf((float)(gx * gx + gy * gy)) + 0.5f);
    return magnitude < 255 ? magnitude : 255;
}

static void sobel(const uint8_t *restrict input, uint8_t *restrict output, size_t width, size_t height) {
#pragma omp parallel for schedule(dynamic, 32)
    for (size_t y = 0; y < height; y++) {
        const uint8_t *centre = input + y * width;
        const uint8_t *above = y > 0 ? centre - width : centre;
        const uint8_t *below = y + 1 < height ? centre + width : centre;
        uint8_t *row = output + y * width;
        size_t last = width - 1;
        row[0] = filter_pixel(above, centre, below, 0, 0, last > 0);
#pragma omp simd
        for (size_t x = 1; x < last; x++) row[x] = filter_pixel(above, centre, below, x - 1, x, x + 1);
        row[last] = filter_pixel(above, centre, below, last - (last > 0), last, last);
    }
}

int main(void) {
    for (;;) {
        size_t bytes;
        peer_begin();
        const uint8_t *input = peer_array(&bytes);
        uint8_t *output = peer_array(&bytes);
        size_t width = (size_t)peer_number();
        size_t height = (size_t)peer_number();

        double started = omp_get_wtime();
        sobel(input, output, width, height);
        peer_answer(omp_get_wtime() - started);
    }
}
