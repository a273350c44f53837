// Your own tests, for `make test` and `make test-gpu`. The grader does not read this file.
// The Makefile includes your solution before it.

#include <assert.h>
#include <stdio.h>
#include <string.h>

static void the_handouts_worked_example(void) {
    uint8_t values[] = {3, 1, 3, 0, 255, 3, 1};
    uint32_t counts[256], expected[256] = {1, 2, 0, 3};
    expected[255] = 1;
    memset(counts, 99, sizeof counts);
    histogram(values, counts, 7);
    assert(memcmp(counts, expected, sizeof counts) == 0);
}

int main(void) {
    the_handouts_worked_example();
    puts("Every test has passed.");
    return 0;
}
