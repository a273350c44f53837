// The frontier as a queue, and a warp for each of its vertices.
//
// Changed: only the frontier's vertices get threads, and 32 threads share each vertex's edges.
// Limit relieved: idle threads, and scattered loads. A warp reads 32 neighbours that lie side by side.

// Whether this thread is the one that gives `vertex` its parent. Most vertices have one already, so it looks first.
__device__ bool claim(int* parent, unsigned vertex, int from) {
    volatile int* seen = parent;
    return seen[vertex] == -1 && atomicCAS(&parent[vertex], -1, from) == -1;
}

extern "C" __global__ void start(int* parent, unsigned* queue, int vertices, int source) {
    int v = blockIdx.x * blockDim.x + threadIdx.x;
    if (v < vertices) parent[v] = v == source ? source : -1;
    if (v == 0) queue[0] = source;
}

extern "C" __global__ void expand(const unsigned* row_start, const unsigned* neighbours, int* parent,
                                  const unsigned* queue, unsigned length, unsigned* next, unsigned* next_length) {
    unsigned place = blockIdx.x * (blockDim.x / 32) + threadIdx.x / 32;
    if (place >= length) return;
    unsigned v = queue[place];
    for (unsigned edge = row_start[v] + threadIdx.x % 32, end = row_start[v + 1]; edge < end; edge += 32) {
        unsigned w = neighbours[edge];
        if (claim(parent, w, v)) next[atomicAdd(next_length, 1)] = w;
    }
}
