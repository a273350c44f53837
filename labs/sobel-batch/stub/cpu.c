// Many images on the CPU. README.md has the definition and the tasks.

#include <math.h>

#include "lab.h"

// Writes the edges of every image of `input` to the same place in `output`.
//
// sizes[i] holds the width and the height of image i, both at least 1. The images lie back to back, each row by row.
// `output` starts as junk.
void sobel_batch(const uint8_t *input, uint8_t *output, const int32_t sizes[][2], size_t images) {
    // TODO
}
