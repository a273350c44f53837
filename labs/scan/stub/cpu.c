// Prefix sums and compaction on the CPU. README.md has the definition and the tasks.

#include "lab.h"

// Part 1. Writes the sum of the values up to and including number i to sums[i]. Sums wrap round.
void prefix_sums(const uint32_t *values, uint32_t *sums, size_t n) {
    // TODO
}

// Part 2. Copies the odd values to the start of output, in their order, and returns how many there are.
size_t compact(const uint32_t *values, uint32_t *output, size_t n) {
    // TODO
    return 0;
}

// The grader calls this, and reads as many elements of output as it returns.
size_t scan(const uint32_t *values, uint32_t *output, size_t n, size_t part) {
    if (part == 2) return compact(values, output, n);
    prefix_sums(values, output, n);
    return n;
}
