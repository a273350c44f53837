// Quick threads refill the tile while slow ones still read it.
//
// Diagnosis: shared-race

extern "C" __global__ void kick(const Real* mass, const Real* position, Real* velocity, int n, Real dt, Real eps) {
    __shared__ Real tile[256][4];
    int t = threadIdx.x, i = blockIdx.x * 256 + t;
    const Real* here = position + 3 * min(i, n - 1);
    Real ax = 0, ay = 0, az = 0;
    for (int start = 0; start < n; start += 256) {
        if (start + t < n) {
            for (int k = 0; k < 3; k++) tile[t][k] = position[3 * (start + t) + k];
            tile[t][3] = mass[start + t];
        }
        __syncthreads();
        for (int j = 0; j < min(256, n - start); j++) {
            Real dx = tile[j][0] - here[0], dy = tile[j][1] - here[1], dz = tile[j][2] - here[2];
            Real r2 = dx * dx + dy * dy + dz * dz + eps * eps;
            Real pull = tile[j][3] / sqrt(r2 * r2 * r2);
            ax += pull * dx, ay += pull * dy, az += pull * dz;
        }
    }
    if (i < n) velocity[3 * i] += ax * dt, velocity[3 * i + 1] += ay * dt, velocity[3 * i + 2] += az * dt;
}

extern "C" __global__ void drift(Real* position, const Real* velocity, int n, Real dt) {
    for (int k = blockIdx.x * blockDim.x + threadIdx.x; k < 3 * n; k += gridDim.x * blockDim.x)
        position[k] += velocity[k] * dt;
}
