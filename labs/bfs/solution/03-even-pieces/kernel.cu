// Even pieces of work.
//
// Changed: the queue holds pieces of at most 256 edges, so a vertex with many edges enters it many times.
// Limit relieved: load imbalance. A level lasted as long as one warp took over its largest vertex.

constexpr unsigned PIECE = 256;  // The most edges in a piece, which one warp takes.

// Whether this thread is the one that gives `vertex` its parent. Most vertices have one already, so it looks first.
__device__ bool claim(int* parent, unsigned vertex, int from) {
    volatile int* seen = parent;
    return seen[vertex] == -1 && atomicCAS(&parent[vertex], -1, from) == -1;
}

__device__ unsigned pieces(const unsigned* row_start, unsigned v) {
    return (row_start[v + 1] - row_start[v] + PIECE - 1) / PIECE;
}

// A piece is its vertex, and the first of its edges.
__device__ void write_pieces(const unsigned* row_start, unsigned v, uint2* place) {
    for (unsigned edge = row_start[v], end = row_start[v + 1]; edge < end; edge += PIECE) *place++ = make_uint2(v, edge);
}

extern "C" __global__ void start(const unsigned* row_start, int* parent, uint2* queue, unsigned* length, int vertices,
                                 int source) {
    int v = blockIdx.x * blockDim.x + threadIdx.x;
    if (v < vertices) parent[v] = v == source ? source : -1;
    if (v == source) *length = pieces(row_start, v), write_pieces(row_start, v, queue);
}

extern "C" __global__ void expand(const unsigned* row_start, const unsigned* neighbours, int* parent,
                                  const uint2* queue, unsigned length, uint2* next, unsigned* next_length) {
    unsigned place = blockIdx.x * (blockDim.x / 32) + threadIdx.x / 32;
    if (place >= length) return;
    uint2 piece = queue[place];
    unsigned end = min(piece.y + PIECE, row_start[piece.x + 1]);
    for (unsigned edge = piece.y + threadIdx.x % 32; edge < end; edge += 32) {
        unsigned w = neighbours[edge];
        if (claim(parent, w, piece.x)) write_pieces(row_start, w, next + atomicAdd(next_length, pieces(row_start, w)));
    }
}
