// Breadth-first search on the CPU. README.md has the definition and the tasks.

#include "lab.h"

// Writes each vertex's parent in a breadth-first tree from source, or -1. parent starts as junk.
// The neighbours of v are those from number row_start[v] up to, but not including, row_start[v + 1].
// So row_start_length is vertices + 1.
void bfs(const uint32_t *row_start, const uint32_t *neighbours, int32_t *parent, size_t vertices, size_t edges,
         size_t row_start_length, size_t source) {
    // TODO
}
