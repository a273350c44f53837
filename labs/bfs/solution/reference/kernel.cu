// Either direction, after Beamer, Asanovic and Patterson.
//
// Changed: when the frontier is large, each vertex that is not yet reached looks for a parent among its own neighbours.
// Limit relieved: the work itself. Such a vertex stops at the first that will do, so most edges are never read.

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

// One bit for each vertex, which is set if it has a parent. The bits of millions fit in the cache.
extern "C" __global__ void note_reached(const int* parent, unsigned* reached, int vertices) {
    int v = blockIdx.x * blockDim.x + threadIdx.x;
    unsigned bits = __ballot_sync(0xffffffff, v < vertices && parent[v] != -1);
    if (v < vertices && v % 32 == 0) reached[v / 32] = bits;
}

// Any reached neighbour is in the frontier: one of an earlier level would have claimed this vertex already.
extern "C" __global__ void look_for_parents(const unsigned* row_start, const unsigned* neighbours, int* parent,
                                            const unsigned* reached, int vertices, uint2* next, unsigned* next_length) {
    __shared__ unsigned block_pieces, block_place;
    if (threadIdx.x == 0) block_pieces = 0;
    __syncthreads();
    int v = blockIdx.x * blockDim.x + threadIdx.x;
    bool found = false;
    if (v < vertices && !(reached[v / 32] >> v % 32 & 1)) {
        for (unsigned edge = row_start[v], end = row_start[v + 1]; edge < end && !found; edge++) {
            unsigned w = neighbours[edge];
            found = reached[w / 32] >> w % 32 & 1;
            if (found) parent[v] = w;
        }
    }
    // Millions may join the queue at once, so each block asks for all its places together.
    unsigned place = found ? atomicAdd(&block_pieces, pieces(row_start, v)) : 0;
    __syncthreads();
    if (threadIdx.x == 0) block_place = block_pieces ? atomicAdd(next_length, block_pieces) : 0;
    __syncthreads();
    if (found) write_pieces(row_start, v, next + block_place + place);
}
