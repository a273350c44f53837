// One launch for each level, and one thread for each vertex. A thread whose vertex is in the frontier walks along its
// edges, and flags what it finds for the next level.

// Whether this thread is the one that gives `vertex` its parent. Most vertices have one already, so it looks first.
__device__ bool claim(int* parent, unsigned vertex, int from) {
    volatile int* seen = parent;
    return seen[vertex] == -1 && atomicCAS(&parent[vertex], -1, from) == -1;
}

extern "C" __global__ void start(int* parent, unsigned char* frontier, int vertices, int source) {
    int v = blockIdx.x * blockDim.x + threadIdx.x;
    if (v >= vertices) return;
    parent[v] = v == source ? source : -1;
    frontier[v] = v == source;
}

extern "C" __global__ void expand(const unsigned* row_start, const unsigned* neighbours, int* parent,
                                  const unsigned char* frontier, unsigned char* next, int* found, int vertices) {
    int v = blockIdx.x * blockDim.x + threadIdx.x;
    if (v >= vertices || !frontier[v]) return;
    for (unsigned edge = row_start[v], end = row_start[v + 1]; edge < end; edge++) {
        unsigned w = neighbours[edge];
        if (claim(parent, w, v)) next[w] = 1, *found = 1;
    }
}
