// Matrix multiplication on the GPU. README.md has the definition and the tasks.

// Writes A times B to c, which starts as junk. A is m by k, B is k by n, and all are stored row by row.
// There is at least one thread for each element of C, in blocks of 16 x 16.
extern "C" __global__ void matmul(const float* a, const float* b, float* c, int m, int n, int k) {
    // TODO: find this thread's column from the x of blockIdx, blockDim and threadIdx, and its row from their y.
}
