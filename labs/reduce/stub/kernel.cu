// A sum on the GPU. README.md has the definition and the tasks.

// Adds the n values to `*total`, which starts at 0.
// gpu.rs starts at least n threads, in blocks of 256.
extern "C" __global__ void reduce(const float* values, float* total, int n) {
    // TODO: find this thread's value from blockIdx.x, blockDim.x and threadIdx.x, and get it into the total.
}
