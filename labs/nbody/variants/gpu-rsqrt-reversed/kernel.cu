// `rsqrt` in place of a root and a division, summed from the last body to the first.

extern "C" __global__ void kick(const Real* mass, const Real* position, Real* velocity, int n, Real dt, Real eps) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    const Real* here = position + 3 * i;
    Real a[3] = {0, 0, 0};
    for (int j = n - 1; j >= 0; j--) {
        Real dx = position[3 * j] - here[0], dy = position[3 * j + 1] - here[1], dz = position[3 * j + 2] - here[2];
        Real inverse = rsqrt(dx * dx + dy * dy + dz * dz + eps * eps);
        Real pull = mass[j] * inverse * inverse * inverse;
        a[0] += pull * dx, a[1] += pull * dy, a[2] += pull * dz;
    }
    for (int k = 0; k < 3; k++) velocity[3 * i + k] += a[k] * dt;
}

extern "C" __global__ void drift(Real* position, const Real* velocity, int n, Real dt) {
    for (int k = blockIdx.x * blockDim.x + threadIdx.x; k < 3 * n; k += gridDim.x * blockDim.x)
        position[k] += velocity[k] * dt;
}
