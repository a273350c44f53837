// The wave joins the sum before the curl does, in one fused multiply-add after another.

extern "C" __global__ void update_h(const Real* ez, Real* hx, Real* hy, int width, int height) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= width || y >= height) return;
    int i = y * width + x;
    hx[i] -= (y + 1 < height ? ez[i + width] : 0) - ez[i];
    hy[i] += (x + 1 < width ? ez[i + 1] : 0) - ez[i];
}

extern "C" __global__ void update_e(Real* ez, const Real* hx, const Real* hy, int width, int height,
                                    const Real* keep, const Real* gain, int source, Real kick) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= width || y >= height) return;
    int i = y * width + x;
    Real above = y > 0 ? hx[i - width] : 0, left = x > 0 ? hy[i - 1] : 0;
    Real sum = fma(keep[i], ez[i], i == source ? kick : (Real)0);
    ez[i] = fma(gain[i], hy[i] - left, fma(gain[i], above - hx[i], sum));
}
