// The kernels of the Rust rung, behind ordinary host code.

#include "lab.h"

#include "kernel.cu"

// The prefix sums of a buffer on the GPU. It frees that buffer, or reuses it for the one that it returns.
uint32_t *sums_on_gpu(uint32_t *from, size_t n) {
    uint32_t *to;
    cudaMalloc(&to, n * sizeof(uint32_t));
    for (size_t distance = 1; distance < n; distance *= 2) {
        add_earlier<<<(n + 255) / 256, 256>>>(from, to, (int)n, (int)distance);
        // What one round wrote, the next reads.
        uint32_t *written = to;
        to = from;
        from = written;
    }
    cudaFree(to);
    return from;
}

// Part 1. Writes the sum of the values up to and including number i to sums[i]. Sums wrap round.
void prefix_sums(const uint32_t *values, uint32_t *sums, size_t n) {
    uint32_t *on_gpu;
    cudaMalloc(&on_gpu, n * sizeof(uint32_t));
    cudaMemcpy(on_gpu, values, n * sizeof(uint32_t), cudaMemcpyHostToDevice);
    on_gpu = sums_on_gpu(on_gpu, n);
    cudaMemcpy(sums, on_gpu, n * sizeof(uint32_t), cudaMemcpyDeviceToHost);
    cudaFree(on_gpu);
}

// Part 2. Copies the odd values to the start of output, in their order, and returns how many there are.
size_t compact(const uint32_t *values, uint32_t *output, size_t n) {
    uint32_t *values_on_gpu, *marks, *odd, length;
    cudaMalloc(&values_on_gpu, n * sizeof(uint32_t));
    cudaMalloc(&marks, n * sizeof(uint32_t));
    cudaMalloc(&odd, n * sizeof(uint32_t));
    cudaMemcpy(values_on_gpu, values, n * sizeof(uint32_t), cudaMemcpyHostToDevice);
    mark_odd<<<(n + 255) / 256, 256>>>(values_on_gpu, marks, (int)n);
    uint32_t *kept = sums_on_gpu(marks, n);
    scatter<<<(n + 255) / 256, 256>>>(values_on_gpu, kept, odd, (int)n);
    cudaMemcpy(&length, kept + n - 1, sizeof length, cudaMemcpyDeviceToHost);
    cudaMemcpy(output, odd, length * sizeof(uint32_t), cudaMemcpyDeviceToHost);
    cudaFree(values_on_gpu);
    cudaFree(kept);
    cudaFree(odd);
    return length;
}

// The grader calls this, and reads as many elements of output as it returns.
size_t scan(const uint32_t *values, uint32_t *output, size_t n, size_t part) {
    if (part == 2) return compact(values, output, n);
    prefix_sums(values, output, n);
    return n;
}
