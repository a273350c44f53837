extern "C" __global__ void kick(const Real* mass, const Real* position, Real* velocity, int n, Real dt, Real eps) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    Real x = position[3 * i], y = position[3 * i + 1], z = position[3 * i + 2];
    Real ax = 0, ay = 0, az = 0;
    for (int j = 0; j < n; j++) {
        Real dx = position[3 * j] - x, dy = position[3 * j + 1] - y, dz = position[3 * j + 2] - z;
        Real r2 = dx * dx + dy * dy + dz * dz + eps * eps;
        Real s = mass[j] / (r2 * sqrt(r2));
        ax += s * dx;
        ay += s * dy;
        az += s * dz;
    }
    velocity[3 * i] += ax * dt;
    velocity[3 * i + 1] += ay * dt;
    velocity[3 * i + 2] += az * dt;
}

extern "C" __global__ void drift(Real* position, const Real* velocity, int n, Real dt) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < 3 * n) {
        position[i] += velocity[i] * dt;
    }
}
