// The definition, with one thread for each row.

extern "C" __global__ void matvec(const Real* a, const Real* x, Real* y, int rows, int columns) {
    int row = blockIdx.x * blockDim.x + threadIdx.x;
    if (row >= rows) return;
    Real sum = 0;
    for (int column = 0; column < columns; column++) sum += a[row * columns + column] * x[column];
    y[row] = sum;
}
