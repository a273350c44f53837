// The definition, one thread a cell. The arithmetic is that of cpu.rs, operation for operation, so the two differ
// only where the compiler fuses a multiply and an add.
//
// A warp takes neighbouring cells of a row, and the cache serves the loads of their neighbours. So this already
// runs near the speed of a copy, and only moving fewer bytes can beat it: 5 numbers a cell for H, and 6 for E.

extern "C" __global__ void update_h(const Real* __restrict__ ez, Real* __restrict__ hx, Real* __restrict__ hy,
                                    int width, int height) {
    int x = blockIdx.x * blockDim.x + threadIdx.x;
    int y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= width || y >= height) return;
    int i = y * width + x;
    Real below = y + 1 < height ? ez[i + width] : 0;
    Real right = x + 1 < width ? ez[i + 1] : 0;
    // Every load comes before the first store, so that they all wait for memory together.
    Real new_hx = hx[i] - (below - ez[i]);
    Real new_hy = hy[i] + (right - ez[i]);
    hx[i] = new_hx;
    hy[i] = new_hy;
}

extern "C" __global__ void update_e(Real* __restrict__ ez, const Real* __restrict__ hx, const Real* __restrict__ hy,
                                    int width, int height, const Real* __restrict__ keep,
                                    const Real* __restrict__ gain, int source, Real kick) {
    int x = blockIdx.x * blockDim.x + threadIdx.x;
    int y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= width || y >= height) return;
    int i = y * width + x;
    Real above = y > 0 ? hx[i - width] : 0;
    Real left = x > 0 ? hy[i - 1] : 0;
    Real new_ez = keep[i] * ez[i] + gain[i] * ((hy[i] - left) - (hx[i] - above));
    ez[i] = i == source ? new_ez + kick : new_ez;
}
