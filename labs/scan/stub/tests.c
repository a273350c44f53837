// Your own tests, for `make test` and `make test-gpu`. The grader does not read this file.
// The Makefile includes your solution before it.

#include <assert.h>
#include <stdio.h>
#include <string.h>

static void the_handouts_worked_example(void) {
    uint32_t values[] = {3, 1, 4, 1, 5, 9, 2, 6}, output[8] = {0};
    uint32_t sums[] = {3, 4, 8, 9, 14, 23, 25, 31}, odd[] = {3, 1, 1, 5, 9};
    prefix_sums(values, output, 8);
    assert(memcmp(output, sums, sizeof sums) == 0);
    size_t length = compact(values, output, 8);
    assert(length == 5 && memcmp(output, odd, sizeof odd) == 0);
}

int main(void) {
    the_handouts_worked_example();
    puts("Every test has passed.");
    return 0;
}
