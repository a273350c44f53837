// Matrix multiplication on the CPU. README.md has the definition and the tasks.

#include "lab.h"

// Writes A times B to c, which starts as junk. A is m by k, B is k by n, and all are stored row by row.
void matmul(const float *a, const float *b, float *c, size_t m, size_t n, size_t k) {
    // TODO
}
