// A histogram on the GPU. README.md has the definition and the tasks.

// Adds 1 to counts[value] for each of the n values. The 256 counts start at 0.
// There are at least n threads, in blocks of 256.
extern "C" __global__ void histogram(const unsigned char* values, unsigned* counts, int n) {
    // TODO: find this thread's value from blockIdx.x, blockDim.x and threadIdx.x, and count it.
}
