extern "C" __global__ void repeats(const long long* a, unsigned* found, int n, unsigned* filled) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i + 1 < n && a[i] == a[i + 1]) found[atomicAdd(filled, 1)] = i;
}
