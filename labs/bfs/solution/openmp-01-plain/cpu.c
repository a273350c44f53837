// One level after another, with each frontier shared among the threads. A compare-and-swap decides who gets a vertex.

#include <stdbool.h>
#include <stdlib.h>

#include "lab.h"

// Most vertices have a parent already, so it looks before it swaps.
static bool claim(int32_t *parent, int32_t from) {
    int32_t none = -1;
    return __atomic_load_n(parent, __ATOMIC_RELAXED) == -1 &&
           __atomic_compare_exchange_n(parent, &none, from, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
}

void bfs(const uint32_t *row_start, const uint32_t *neighbours, int32_t *parent, size_t vertices, size_t edges,
         size_t row_start_length, size_t source) {
#pragma omp parallel for
    for (size_t v = 0; v < vertices; v++) parent[v] = -1;
    // Each vertex enters the queue once, so all the levels fit in it, one behind another.
    uint32_t *queue = (uint32_t *)malloc(vertices * sizeof *queue);
    queue[0] = parent[source] = source;
    for (size_t first = 0, end = 1, length = 1; first < end; first = end, end = length) {
#pragma omp parallel for schedule(dynamic, 64)
        for (size_t i = first; i < end; i++) {
            uint32_t v = queue[i];
            for (uint32_t edge = row_start[v]; edge < row_start[v + 1]; edge++) {
                uint32_t w = neighbours[edge];
                if (claim(&parent[w], v)) queue[__atomic_fetch_add(&length, 1, __ATOMIC_RELAXED)] = w;
            }
        }
    }
    free(queue);
}
