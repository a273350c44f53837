// The definition. The threads of a warp share each row, so that they read neighbouring values.

const int SHARERS = 32;

extern "C" __global__ void matvec(const Real* a, const Real* x, Real* y, int rows, int columns) {
    int thread = blockIdx.x * blockDim.x + threadIdx.x, lane = thread % SHARERS;
    for (int row = thread / SHARERS; row < rows; row += gridDim.x * blockDim.x / SHARERS) {
        Real sum = 0;
        for (int column = lane; column < columns; column += SHARERS) sum += a[row * columns + column] * x[column];
        for (int apart = SHARERS / 2; apart > 0; apart /= 2) sum += __shfl_down_sync(~0u, sum, apart);
        if (lane == 0) y[row] = sum;
    }
}
