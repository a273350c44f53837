// The definition, with the rows of C shared among the threads. The innermost loop walks along rows of B and C.

#include "lab.h"

void matmul(const float *a, const float *b, float *c, size_t m, size_t n, size_t k) {
#pragma omp parallel for
    for (size_t i = 0; i < m; i++) {
        float *sums = &c[i * n];
        for (size_t j = 0; j < n; j++) sums[j] = 0;
        for (size_t p = 0; p < k; p++) {
            float factor = a[i * k + p];
            for (size_t j = 0; j < n; j++) sums[j] += factor * b[p * n + j];
        }
    }
}
