// A reciprocal square root.
//
// Changed: one `rsqrt` and three multiplications replace the square root and the division.
// Limit relieved: instruction issue. A card has no instruction for a correctly rounded root or quotient: each is
// a small routine, and together they were more than half of the loop. Its `rsqrt` is good to 2 units in the last
// place, which is as much as the other roundings lose.

struct __align__(16) Body {
    Real x, y, z, mass;
};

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

extern "C" __global__ void pack(const Real* mass, const Real* position, Body* bodies, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) bodies[i] = Body{position[3 * i], position[3 * i + 1], position[3 * i + 2], mass[i]};
}

extern "C" __global__ void kick(const Body* bodies, Real* velocity, int n, Real dt, Real eps) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    Body mine = bodies[i];
    Real ax = 0, ay = 0, az = 0;
    for (int j = 0; j < n; j++) {
        Body other = bodies[j];
        Real dx = other.x - mine.x, dy = other.y - mine.y, dz = other.z - mine.z;
        Real r2 = eps * eps + dx * dx + dy * dy + dz * dz;
        Real inverse = inverse_root(r2);
        Real weight = other.mass * inverse * inverse * inverse;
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
