// Breadth-first search on the GPU. README.md has the definition and the tasks.

// Makes the source its own parent and the whole of the first frontier. It works as it is.
extern "C" __global__ void start(int* parent, unsigned char* frontier, int vertices, int source) {
    int v = blockIdx.x * blockDim.x + threadIdx.x;
    if (v >= vertices) return;
    parent[v] = v == source ? source : -1;
    frontier[v] = v == source;
}

// One level. `frontier` holds 1 for the vertices to expand. `next` and `*found` start at 0.
// There is at least one thread for each vertex, in blocks of 256.
extern "C" __global__ void expand(const unsigned* row_start, const unsigned* neighbours, int* parent,
                                  const unsigned char* frontier, unsigned char* next, int* found, int vertices) {
    // TODO: claim each free neighbour w of this thread's vertex, and set next[w] and *found to 1.
}
