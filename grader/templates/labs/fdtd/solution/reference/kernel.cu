// The definition, with one thread for each cell. Keep the rule at the edges as in baseline/cpu.rs.

__device__ Real at(const Real* field, int x, int y, int width, int height) {
    return x >= 0 && x < width && y >= 0 && y < height ? field[y * width + x] : 0;
}

extern "C" __global__ void update_h(const Real* ez, Real* hx, Real* hy, int width, int height) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y, i = y * width + x;
    if (x >= width || y >= height) return;
    hx[i] -= at(ez, x, y + 1, width, height) - ez[i];
    hy[i] += at(ez, x + 1, y, width, height) - ez[i];
}

extern "C" __global__ void update_e(Real* ez, const Real* hx, const Real* hy, int width, int height,
                                    const Real* keep, const Real* gain, int source, Real kick) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y, i = y * width + x;
    if (x >= width || y >= height) return;
    Real curl = (hy[i] - at(hy, x - 1, y, width, height)) - (hx[i] - at(hx, x, y - 1, width, height));
    ez[i] = keep[i] * ez[i] + gain[i] * curl + (i == source ? kick : 0);
}
