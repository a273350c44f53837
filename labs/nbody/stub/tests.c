// Your own tests, for `make test` and `make test-gpu`. The grader does not read this file.
// The Makefile includes your solution before it.

#include <assert.h>
#include <math.h>
#include <stdio.h>

static void the_handouts_worked_example(void) {
    const Real mass[] = {125, 250};
    Real position[][3] = {{0, 0, 0}, {4, 0, 0}}, velocity[][3] = {{0, 0, 0}, {0, 0, 0}};
    simulate(mass, position, velocity, 2, 1, 0.25, 3);
    assert(fabs(velocity[0][0] - 2) < 1e-5 && fabs(velocity[1][0] + 1) < 1e-5);
    assert(fabs(position[0][0] - 0.5) < 1e-5 && fabs(position[1][0] - 3.75) < 1e-5);
}

int main(void) {
    the_handouts_worked_example();
    puts("Every test has passed.");
    return 0;
}
