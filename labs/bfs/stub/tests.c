// Your own tests, for `make test` and `make test-gpu`. The grader does not read this file.
// The Makefile includes your solution before it.

#include <assert.h>
#include <stdio.h>
#include <string.h>

static void the_handouts_worked_example(void) {
    uint32_t row_start[] = {0, 2, 4, 6, 9, 10, 10}, neighbours[] = {1, 2, 0, 3, 0, 3, 1, 2, 4, 3};
    int32_t parent[] = {99, 99, 99, 99, 99, 99};
    int32_t one[] = {0, 0, 0, 1, 3, -1}, other[] = {0, 0, 0, 2, 3, -1};
    bfs(row_start, neighbours, parent, 6, 10, 7, 0);
    assert(memcmp(parent, one, sizeof one) == 0 || memcmp(parent, other, sizeof other) == 0);
}

int main(void) {
    the_handouts_worked_example();
    puts("Every test has passed.");
    return 0;
}
