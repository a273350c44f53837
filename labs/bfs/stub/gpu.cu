// Breadth-first search on the GPU. README.md has the definition and the tasks.

#include "lab.h"

// Makes the source its own parent and the whole of the first frontier. It works as it is.
__global__ void start(int *parent, unsigned char *frontier, int vertices, int source) {
    int v = blockIdx.x * blockDim.x + threadIdx.x;
    if (v >= vertices) return;
    parent[v] = v == source ? source : -1;
    frontier[v] = v == source;
}

// One level. `frontier` holds 1 for the vertices to expand. `next` and `*found` start at 0.
// There is at least one thread for each vertex, in blocks of 256.
__global__ void expand(const unsigned *row_start, const unsigned *neighbours, int *parent,
                       const unsigned char *frontier, unsigned char *next, int *found, int vertices) {
    // TODO: claim each free neighbour w of this thread's vertex, and set next[w] and *found to 1.
}

// The host's side works as it is: it copies the graph to the GPU, and launches one level after another.
void bfs(const uint32_t *row_start, const uint32_t *neighbours, int32_t *parent, size_t vertices, size_t edges,
         size_t row_start_length, size_t source) {
    uint32_t *row_start_on_gpu, *neighbours_on_gpu;
    int32_t *parent_on_gpu, *found_on_gpu;
    uint8_t *frontier, *next;
    cudaMalloc(&row_start_on_gpu, (vertices + 1) * sizeof(uint32_t));
    cudaMalloc(&neighbours_on_gpu, edges * sizeof(uint32_t));
    cudaMalloc(&parent_on_gpu, vertices * sizeof(int32_t));
    cudaMalloc(&found_on_gpu, sizeof(int32_t));
    cudaMalloc(&frontier, vertices);
    cudaMalloc(&next, vertices);
    cudaMemcpy(row_start_on_gpu, row_start, (vertices + 1) * sizeof(uint32_t), cudaMemcpyHostToDevice);
    cudaMemcpy(neighbours_on_gpu, neighbours, edges * sizeof(uint32_t), cudaMemcpyHostToDevice);

    int blocks = (vertices + 255) / 256;
    start<<<blocks, 256>>>(parent_on_gpu, frontier, (int)vertices, (int)source);
    for (int32_t found = 1; found;) {
        cudaMemset(next, 0, vertices);
        cudaMemset(found_on_gpu, 0, sizeof found);
        expand<<<blocks, 256>>>(row_start_on_gpu, neighbours_on_gpu, parent_on_gpu, frontier, next, found_on_gpu,
                                (int)vertices);
        cudaMemcpy(&found, found_on_gpu, sizeof found, cudaMemcpyDeviceToHost);
        uint8_t *written = next;
        next = frontier;
        frontier = written;
    }

    cudaMemcpy(parent, parent_on_gpu, vertices * sizeof(int32_t), cudaMemcpyDeviceToHost);
    cudaFree(row_start_on_gpu);
    cudaFree(neighbours_on_gpu);
    cudaFree(parent_on_gpu);
    cudaFree(found_on_gpu);
    cudaFree(frontier);
    cudaFree(next);
}
