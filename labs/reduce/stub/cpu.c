// A sum on the CPU. README.md has the definition and the tasks.

#include "lab.h"

// Writes the sum of the n values, of which there is at least one, to total[0], which starts as junk.
void reduce(const float *values, float *total, size_t n) {
    // TODO
}
