// A reciprocal square root.
//
// Changed: one `rsqrt` and three multiplications replace the square root and the division.
// Limit relieved: instruction issue. A card has no instruction for a correctly rounded root or quotient: each is
// a small routine, and together they were more than half of the loop. Its `rsqrt` is good to 2 units in the last
// place, which is as much as the other roundings lose.

// `rsqrtf` without its three extra instructions for numbers below 1e-38, which `r2` never is.
__device__ __forceinline__ Real inverse_root(Real r2) {
#if REAL_IS_DOUBLE
    return rsqrt(r2);
#else
    Real inverse;
    asm("rsqrt.approx.ftz.f32 %0, %1;" : "=f"(inverse) : "f"(r2));
    return inverse;
#endif
}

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
        Real inverse = inverse_root(r2);
        Real weight = mass[j] * inverse * inverse * inverse;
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
