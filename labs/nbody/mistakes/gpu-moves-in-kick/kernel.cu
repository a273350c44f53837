// One kernel does both halves of a step, so bodies move while other threads still read them.
//
// Diagnosis: global-race

extern "C" __global__ void kick(const Real* mass, Real* position, Real* velocity, int n, Real dt, Real eps) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    const Real* here = position + 3 * i;
    Real a[3] = {0, 0, 0};
    for (int j = 0; j < n; j++) {
        Real dx = position[3 * j] - here[0], dy = position[3 * j + 1] - here[1], dz = position[3 * j + 2] - here[2];
        Real inverse = rsqrt(dx * dx + dy * dy + dz * dz + eps * eps);
        Real pull = mass[j] * inverse * inverse * inverse;
        a[0] += pull * dx, a[1] += pull * dy, a[2] += pull * dz;
    }
    for (int k = 0; k < 3; k++) position[3 * i + k] += (velocity[3 * i + k] += a[k] * dt) * dt;
}

extern "C" __global__ void drift(Real* position, const Real* velocity, int n, Real dt) {}
