// Sobel across ranks, with threads in each. README.md has the definition and the tasks.

#include <mpi.h>
#include <tgmath.h> // Its `sqrt` suits both float and double.

#include "lab.h" // The grader builds this file twice: with `Real` as float, and as double.

// Every rank of MPI_COMM_WORLD calls this. Afterwards, rank 0 holds {gx, gy} and its magnitude for every pixel.
//
// On rank 0 the three arrays hold `height` rows of `width` pixels, and the two planes start as junk.
// On the other ranks they are empty. Every rank knows `width` and `height`, which are at least 1.
void sobel(const uint8_t *input, Real *magnitude, Real gradient[][2], size_t width, size_t height) {
    // TODO
}
