// Your own tests, for `make test` and `make test-gpu`. The grader does not read this file.
// The Makefile includes your solution before it.

#include <assert.h>
#include <stdio.h>

static void the_handouts_worked_example(void) {
    const uint8_t input[] = {10, 10, 10, 10, 10, 50, 10, 50, 50};
    const uint8_t expected[] = {0, 57, 126, 57, 170, 179, 126, 179, 57};
    uint8_t output[9] = {1};
    sobel(input, output, 3, 3);
    for (int i = 0; i < 9; i++) assert(output[i] == expected[i]);
}

int main(void) {
    the_handouts_worked_example();
    puts("Every test has passed.");
    return 0;
}
