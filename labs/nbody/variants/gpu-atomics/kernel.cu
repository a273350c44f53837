// Each thread owns a pulling body and adds to every velocity atomically, so the order of the sums is the
// card's.

extern "C" __global__ void kick(const Real* mass, const Real* position, Real* velocity, int n, Real dt, Real eps) {
    int j = blockIdx.x * blockDim.x + threadIdx.x;
    for (int turn = 0; j < n && turn < n; turn++) {
        int i = (j + turn) % n;
        Real d[3], r2 = eps * eps;
        for (int k = 0; k < 3; k++) d[k] = position[3 * j + k] - position[3 * i + k], r2 += d[k] * d[k];
        Real kick = mass[j] * dt / (r2 * sqrt(r2));
        for (int k = 0; k < 3; k++) atomicAdd(&velocity[3 * i + k], kick * d[k]);
    }
}

extern "C" __global__ void drift(Real* position, const Real* velocity, int n, Real dt) {
    for (int k = blockIdx.x * blockDim.x + threadIdx.x; k < 3 * n; k += gridDim.x * blockDim.x)
        position[k] += velocity[k] * dt;
}
