// A broadcast from sends and receives. README.md has the definition and the tasks.

#include <mpi.h>

#include "lab.h"

// Every rank of MPI_COMM_WORLD calls this. Afterwards, each holds the root's message in the first *length bytes of `buffer`.
//
// On `root`, those are the message. On the other ranks *length starts as 0, and `buffer` is junk.
// `buffer` has `capacity` bytes, which is more than the message, and what lies past the message must stay as it is.
void broadcast(uint8_t *buffer, size_t *length, size_t capacity, int root) {
    // TODO
}
