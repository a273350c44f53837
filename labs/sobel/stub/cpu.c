// Sobel on the CPU. README.md has the definition and the tasks.

#include <math.h>

#include "lab.h"

// Writes the edge strength of every pixel of `input` to `output`.
//
// Both hold `height` rows of `width` pixels, so pixel (x, y) is at y * width + x.
// `output` starts as junk. `width` and `height` are at least 1.
void sobel(const uint8_t *input, uint8_t *output, size_t width, size_t height) {
    // TODO
}
