// A histogram on the CPU. README.md has the definition and the tasks.

#include "lab.h"

// Writes how often each byte occurs in the n values to the 256 counts, which start as junk.
void histogram(const uint8_t *values, uint32_t *counts, size_t n) {
    // TODO
}
