extern "C" __global__ void spmv(const int* row_start, const int* column, const Real* value, const Real* x, Real* y, int rows,  int nnz, int cols) {
    int r = blockIdx.x * blockDim.x + threadIdx.x;
    if (r >= rows) return;
    Real s = 0;
    for (int k = row_start[r]; k < row_start[r + 1]; k++) s += value[k] * x[column[k]];
    y[r] = s;
}
