// Prefix sums and compaction on the GPU. README.md has the definition and the tasks.

// One round of part 1: adds to each element the one that lies `distance` before it, if there is one.
// There are at least n threads, in blocks of 256.
extern "C" __global__ void add_earlier(const unsigned* from, unsigned* to, int n, int distance) {
    // TODO: find this thread's element from blockIdx.x, blockDim.x and threadIdx.x. Read `from`, and write `to`.
}

// Part 2's kernels go here.
