// The filter is separable: one pass along the rows into two planes, and one down their columns.

#include <math.h>
#include <stdlib.h>

#include "lab.h"

void sobel(const uint8_t *input, uint8_t *output, size_t width, size_t height) {
    int *smooth = (int *)malloc(width * height * sizeof *smooth);
    int *slope = (int *)calloc(width * height, sizeof *slope);
#pragma omp parallel
    {
#pragma omp for collapse(2)
        for (size_t y = 0; y < height; y++) {
            for (size_t x = 0; x < width; x++) {
                size_t i = y * width + x, left = i - (x > 0), right = i + (x + 1 < width);
                smooth[i] = input[left] + 2 * input[i] + input[right];
                slope[i] += input[right] - input[left];
            }
        }
#pragma omp for schedule(guided)
        for (size_t y = 0; y < height; y++) {
            size_t up = y > 0 ? width : 0, down = y + 1 < height ? width : 0;
            for (size_t i = y * width; i < (y + 1) * width; i++) {
                int gx = slope[i - up] + 2 * slope[i] + slope[i + down], gy = smooth[i + down] - smooth[i - up];
                output[i] = (uint8_t)fmin(255, round(hypot(gx, gy)));
            }
        }
    }
    free(smooth);
    free(slope);
}
