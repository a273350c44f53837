#include "lab.h"

size_t repeats(const int64_t *a, uint32_t *found, size_t n) {
    size_t k = 0;
    for (size_t i = 0; i + 1 < n; i++) {
        if (a[i] == a[i + 1]) found[k++] = (uint32_t)i;
    }
    return k;
}
