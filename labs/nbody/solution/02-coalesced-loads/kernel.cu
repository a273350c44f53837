// Coalesced loads: a rung that looks clever and gains next to nothing.
//
// Changed: `separate` gives x, y and z an array each, so that neighbouring threads load neighbouring numbers and
// a warp touches a third of the sectors.
// Limit relieved: memory traffic, which was never the limit. A step moves some 50 bytes a body and does 20 N
// operations on it, which puts it far to the right on the roofline, under the flat roof. And in the inner loop
// a whole warp reads the same body, which the cache serves in one go however the bodies are laid out.

extern "C" __global__ void separate(const Real* position, Real* x, Real* y, Real* z, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    x[i] = position[3 * i];
    y[i] = position[3 * i + 1];
    z[i] = position[3 * i + 2];
}

extern "C" __global__ void kick(const Real* mass, const Real* x, const Real* y, const Real* z, Real* velocity, int n,
                                Real dt, Real eps) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    Real my_x = x[i], my_y = y[i], my_z = z[i];
    Real ax = 0, ay = 0, az = 0;
    for (int j = 0; j < n; j++) {
        Real dx = x[j] - my_x, dy = y[j] - my_y, dz = z[j] - my_z;
        Real r2 = dx * dx + dy * dy + dz * dz + eps * eps;
        Real weight = mass[j] / (r2 * sqrt(r2));
        ax += dx * weight;
        ay += dy * weight;
        az += dz * weight;
    }
    velocity[3 * i] += ax * dt;
    velocity[3 * i + 1] += ay * dt;
    velocity[3 * i + 2] += az * dt;
}

extern "C" __global__ void drift(Real* position, const Real* velocity, int n, Real dt) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    for (int axis = 0; axis < 3; axis++) position[3 * i + axis] += velocity[3 * i + axis] * dt;
}
