// One kernel does both halves of a step, with a barrier between them that reaches only its own block.
//
// Diagnosis: global-race

extern "C" __global__ void update_h(const Real* ez, Real* hx, Real* hy, int width, int height) {}

extern "C" __global__ void update_e(Real* ez, Real* hx, Real* hy, int width, int height, const Real* keep,
                                    const Real* gain, int source, Real kick) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    int i = y * width + x;
    bool inside = x < width && y < height;
    if (inside) {
        hx[i] -= (y + 1 < height ? ez[i + width] : 0) - ez[i];
        hy[i] += (x + 1 < width ? ez[i + 1] : 0) - ez[i];
    }
    __syncthreads();
    if (!inside) return;
    Real above = y > 0 ? hx[i - width] : 0, left = x > 0 ? hy[i - 1] : 0;
    ez[i] = keep[i] * ez[i] + gain[i] * ((hy[i] - left) - (hx[i] - above));
    if (i == source) ez[i] += kick;
}
