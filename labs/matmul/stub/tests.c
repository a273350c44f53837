// Your own tests, for `make test` and `make test-gpu`. The grader does not read this file.
// The Makefile includes your solution before it.

#include <assert.h>
#include <stdio.h>
#include <string.h>

static void the_handouts_worked_example(void) {
    float a[] = {1, 2, 3, 4, 5, 6}, b[] = {7, 8, 9, 10, 11, 12}, c[] = {-1, -1, -1, -1};
    float expected[] = {58, 64, 139, 154};
    matmul(a, b, c, 2, 2, 3);
    assert(memcmp(c, expected, sizeof c) == 0);
}

int main(void) {
    the_handouts_worked_example();
    puts("Every test has passed.");
    return 0;
}
