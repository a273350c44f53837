// Your own tests, for `make test` and `make test-gpu`. The grader does not read this file.
// The Makefile includes your solution before it.

#include <assert.h>
#include <stdio.h>

static void the_handouts_worked_example(void) {
    Real ez[] = {0, 8, 0, 0}, hx[4] = {0}, hy[4] = {0};
    const Real keep[] = {0.5, 0.5, 0.5, 0.5}, gain[] = {0.25, 0.25, 0.25, 0.25}, wave[] = {1};
    simulate(ez, hx, hy, keep, gain, wave, 1, 2, 2, 2, 1);
    assert(hx[0] == 0 && hx[1] == 8 && hy[0] == 8 && hy[1] == -8);
    assert(ez[0] == 2 && ez[1] == -2 && ez[2] == 1 && ez[3] == 2);
}

int main(void) {
    the_handouts_worked_example();
    puts("Every test has passed.");
    return 0;
}
