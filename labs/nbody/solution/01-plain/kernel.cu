// The definition, one thread a body. The arithmetic is that of cpu.rs, operation for operation, so the
// two differ only where the compiler fuses a multiply and an add.

extern "C" __global__ void kick(const Real* mass, const Real* position, Real* velocity, int n, Real dt, Real eps) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    Real x = position[3 * i], y = position[3 * i + 1], z = position[3 * i + 2];
    Real ax = 0, ay = 0, az = 0;
    for (int j = 0; j < n; j++) {
        Real dx = position[3 * j] - x, dy = position[3 * j + 1] - y, dz = position[3 * j + 2] - z;
        Real r2 = dx * dx + dy * dy + dz * dz + eps * eps;
        Real pull = mass[j] / (r2 * sqrt(r2));
        ax += pull * dx;
        ay += pull * dy;
        az += pull * dz;
    }
    velocity[3 * i] += ax * dt;
    velocity[3 * i + 1] += ay * dt;
    velocity[3 * i + 2] += az * dt;
}

// A kernel of its own, because no body may move until every block has read the positions.
extern "C" __global__ void drift(Real* position, const Real* velocity, int n, Real dt) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    for (int k = 3 * i; k < 3 * i + 3; k++) position[k] += velocity[k] * dt;
}
