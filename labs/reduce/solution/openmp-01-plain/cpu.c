// The definition, made parallel. Each thread gets a sum of its own, and those are added up when the loop ends.

#include "lab.h"

void reduce(const float *values, float *total, size_t n) {
    float sum = 0;
#pragma omp parallel for reduction(+ : sum)
    for (size_t i = 0; i < n; i++) sum += values[i];
    total[0] = sum;
}
