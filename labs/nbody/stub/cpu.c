// N bodies on the CPU. README.md has the definition and the tasks.

#include <tgmath.h> // Its `sqrt` suits both float and double.

#include "lab.h" // The grader builds this file twice: with `Real` as float, and as double.

// Advances `position` and `velocity` by `steps` steps of length `dt`.
//
// Body i has mass[i], position[i] and velocity[i]. There are n bodies, at least one, and eps > 0.
void simulate(const Real *mass, Real position[][3], Real velocity[][3], size_t n, size_t steps, Real dt, Real eps) {
    // TODO
}
