// A fused kernel that takes its neighbours' H as it finds them, from before the step.
//
// Diagnosis: stale-h

extern "C" __global__ void
    advance(const Real* __restrict__ ez, const Real* __restrict__ hx, const Real* __restrict__ hy,
            Real* __restrict__ new_ez, Real* __restrict__ new_hx, Real* __restrict__ new_hy,
            const Real* __restrict__ keep, const Real* __restrict__ gain, int width, int height, int source,
            Real kick) {
    int x = blockIdx.x * blockDim.x + threadIdx.x;
    int y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= width || y >= height) return;
    int i = y * width + x;

    Real e = ez[i];
    Real own_hx = hx[i] - ((y + 1 < height ? ez[i + width] : 0) - e);
    Real own_hy = hy[i] + ((x + 1 < width ? ez[i + 1] : 0) - e);
    Real hx_above = y > 0 ? hx[i - width] : 0;
    Real hy_left = x > 0 ? hy[i - 1] : 0;
    e = keep[i] * e + gain[i] * ((own_hy - hy_left) - (own_hx - hx_above));

    new_ez[i] = i == source ? e + kick : e;
    new_hx[i] = own_hx;
    new_hy[i] = own_hy;
}
