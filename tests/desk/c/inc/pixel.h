#pragma once
#include "lab.h"

#ifdef __CUDACC__
__device__
#endif
static inline int pixel(const uint8_t *input, long x, long y, long width, long height) {
    x = x < 0 ? 0 : x >= width ? width - 1 : x;
    y = y < 0 ? 0 : y >= height ? height - 1 : y;
    return input[y * width + x];
}
