// The definition, with one thread for each body. Keep the force law as in baseline/cpu.rs.

// One instruction, where a root and a division take dozens. The reference is faster only if the law uses it.
__device__ Real inverse_root(Real x) { return rsqrt(x); }

__device__ Real law(Real r2) {
    Real inverse = inverse_root(r2);
    return inverse * inverse * inverse;
}

extern "C" __global__ void kick(const Real* mass, const Real* position, Real* velocity, int n, Real dt, Real eps) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    Real a[3] = {0, 0, 0};
    for (int j = 0; j < n; j++) {
        Real d[3];
        for (int axis = 0; axis < 3; axis++) d[axis] = position[3 * j + axis] - position[3 * i + axis];
        Real pull = mass[j] * law(d[0] * d[0] + d[1] * d[1] + d[2] * d[2] + eps * eps);
        for (int axis = 0; axis < 3; axis++) a[axis] += pull * d[axis];
    }
    for (int axis = 0; axis < 3; axis++) velocity[3 * i + axis] += a[axis] * dt;
}

extern "C" __global__ void drift(Real* position, const Real* velocity, int n, Real dt) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    for (int axis = 0; axis < 3; axis++) position[3 * i + axis] += velocity[3 * i + axis] * dt;
}
