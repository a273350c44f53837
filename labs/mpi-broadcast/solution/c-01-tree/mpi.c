// Every rank that has the message passes it on, so the number that have it doubles in each round.

#include <mpi.h>

#include "lab.h"

void broadcast(uint8_t *buffer, size_t *length, size_t capacity, int root) {
    int rank, size;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    int place = (rank - root + size) % size;
    for (int reach = 1; reach < size; reach *= 2) {
        if (place < reach && place + reach < size) {
            MPI_Send(buffer, *length, MPI_UINT8_T, (rank + reach) % size, 0, MPI_COMM_WORLD);
        } else if (place >= reach && place < 2 * reach) {
            // A message may be shorter than the room for it, and its status tells its length.
            MPI_Status status;
            int count;
            MPI_Recv(buffer, capacity, MPI_UINT8_T, (rank - reach + size) % size, 0, MPI_COMM_WORLD, &status);
            MPI_Get_count(&status, MPI_UINT8_T, &count);
            *length = count;
        }
    }
}
