// Addresses that come from data.

__global__ void gather(const float* table, const unsigned* index, float* out, unsigned size, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) out[i] = table[index[i] % size];
}

__global__ void scatter(const float* in, const unsigned* index, float* out, unsigned size, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) out[index[i] % size] = in[i];
}

__global__ void binary_search(const unsigned* sorted, const unsigned* keys, int* found, int size, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    unsigned key = keys[i] % size;
    int low = 0, high = size;
    while (low < high) {
        int middle = (low + high) / 2;
        if (sorted[middle] < key) low = middle + 1;
        else high = middle;
    }
    found[i] = low;
}

__global__ void sparse_rows(const float* values, const unsigned* columns, const float* x, float* y, int rows, int each) {
    int row = blockIdx.x * blockDim.x + threadIdx.x;
    if (row >= rows) return;
    float sum = 0;
    for (int k = row * each; k < (row + 1) * each; k++) sum += values[k] * x[columns[k] & (rows - 1)];
    y[row] = sum;
}

__global__ void sparse_ell(const float* values, const unsigned* columns, const float* x, float* y, int rows, int each) {
    int row = blockIdx.x * blockDim.x + threadIdx.x;
    if (row >= rows) return;
    float sum = 0;
    for (int k = 0; k < each; k++) sum += values[k * rows + row] * x[columns[k * rows + row] & (rows - 1)];
    y[row] = sum;
}
