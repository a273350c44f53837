// Your own tests, for `make test`, which runs them on two ranks. The grader does not read this file.
// The Makefile includes your solution before it.

#include <assert.h>
#include <stdio.h>

int main(int argc, char **argv) {
    int rank, threading;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &threading);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);

    const uint8_t input[] = {10, 10, 10, 10, 10, 50, 10, 50, 50};
    Real magnitude[9] = {0}, gradient[9][2] = {{0}};
    sobel(input, magnitude, gradient, 3, 3);
    assert(rank != 0 || (gradient[1][0] == 40 && gradient[1][1] == 40));
    assert(rank != 0 || (magnitude[1] > 56.56 && magnitude[1] < 56.57));

    if (rank == 0) puts("Every test has passed.");
    return MPI_Finalize();
}
