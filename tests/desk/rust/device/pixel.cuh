#pragma once
#include "border.cuh"

__device__ inline int pixel(const unsigned char* input, int x, int y, int width, int height) {
    return input[nearest(y, height) * width + nearest(x, width)];
}
