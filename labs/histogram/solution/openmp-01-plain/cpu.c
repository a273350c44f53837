// The definition, made parallel. Each thread gets a table of its own, and those are added up when the loop ends.

#include "lab.h"

void histogram(const uint8_t *values, uint32_t *counts, size_t n) {
    for (int bin = 0; bin < 256; bin++) counts[bin] = 0;
#pragma omp parallel for reduction(+ : counts[:256])
    for (size_t i = 0; i < n; i++) counts[values[i]]++;
}
