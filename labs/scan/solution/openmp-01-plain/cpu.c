// By parts: find each part's total, scan the totals on one thread, and let each part start from the sum before it.

#include "lab.h"

enum { PARTS = 64 };

static size_t start(size_t part, size_t n) { return n * part / PARTS; }

// Part 1. Writes the sum of the values up to and including number i to sums[i]. Sums wrap round.
void prefix_sums(const uint32_t *values, uint32_t *sums, size_t n) {
    uint32_t before[PARTS + 1] = {0};
#pragma omp parallel for
    for (size_t part = 0; part < PARTS; part++) {
        uint32_t total = 0;
        for (size_t i = start(part, n); i < start(part + 1, n); i++) total += values[i];
        before[part + 1] = total;
    }
    for (size_t part = 0; part < PARTS; part++) before[part + 1] += before[part];
#pragma omp parallel for
    for (size_t part = 0; part < PARTS; part++) {
        uint32_t total = before[part];
        for (size_t i = start(part, n); i < start(part + 1, n); i++) sums[i] = total += values[i];
    }
}

// Part 2. Copies the odd values to the start of output, in their order, and returns how many there are.
size_t compact(const uint32_t *values, uint32_t *output, size_t n) {
    size_t before[PARTS + 1] = {0};
#pragma omp parallel for
    for (size_t part = 0; part < PARTS; part++) {
        size_t count = 0;
        for (size_t i = start(part, n); i < start(part + 1, n); i++) count += values[i] % 2;
        before[part + 1] = count;
    }
    for (size_t part = 0; part < PARTS; part++) before[part + 1] += before[part];
#pragma omp parallel for
    for (size_t part = 0; part < PARTS; part++) {
        size_t place = before[part];
        for (size_t i = start(part, n); i < start(part + 1, n); i++)
            if (values[i] % 2 == 1) output[place++] = values[i];
    }
    return before[PARTS];
}

// The grader calls this, and reads as many elements of output as it returns.
size_t scan(const uint32_t *values, uint32_t *output, size_t n, size_t part) {
    if (part == 2) return compact(values, output, n);
    prefix_sums(values, output, n);
    return n;
}
