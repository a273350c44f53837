// Your own tests, for `make test`, which runs them on two ranks. The grader does not read this file.
// The Makefile includes your solution before it.

#include <assert.h>
#include <stdio.h>

int main(int argc, char **argv) {
    int rank, threading;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &threading);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);

    uint8_t buffer[4] = {9, 9, 9, 9};
    size_t length = 0;
    if (rank == 0) buffer[0] = 1, buffer[1] = 2, length = 2;
    broadcast(buffer, &length, sizeof buffer, 0);
    assert(length == 2 && buffer[0] == 1 && buffer[1] == 2 && buffer[2] == 9);

    if (rank == 0) puts("Every test has passed.");
    return MPI_Finalize();
}
