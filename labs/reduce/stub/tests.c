// Your own tests, for `make test` and `make test-gpu`. The grader does not read this file.
// The Makefile includes your solution before it.

#include <assert.h>
#include <stdio.h>

static void the_handouts_worked_example(void) {
    float values[100], total = -1;
    for (int i = 0; i < 100; i++) values[i] = i + 1;
    reduce(values, &total, 100);
    assert(total == 5050);
}

int main(void) {
    the_handouts_worked_example();
    puts("Every test has passed.");
    return 0;
}
