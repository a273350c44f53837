// Tiles in shared memory.
//
// Changed: a block copies as many bodies as it has threads into shared memory, and all its threads read them there.
// In the tile a body is one aligned structure, which a single instruction fetches.
// Limit relieved: the loads. With the arithmetic cut down, four trips to the cache are long beside the work that
// follows them, above all when there are few warps to switch to. Shared memory answers sooner and never misses.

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
    extern __shared__ Body tile[];
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    // Threads past the end have no body, but must stay to fill the tiles and reach the barriers.
    Body mine = bodies[min(i, n - 1)];
    Real ax = 0, ay = 0, az = 0;
    for (int first = 0; first < n; first += blockDim.x) {
        int count = min((int)blockDim.x, n - first);
        if ((int)threadIdx.x < count) tile[threadIdx.x] = bodies[first + threadIdx.x];
        __syncthreads();
        if (i < n) {
#pragma unroll 16
            for (int j = 0; j < count; j++) {
                Body other = tile[j];
                Real dx = other.x - mine.x, dy = other.y - mine.y, dz = other.z - mine.z;
                Real r2 = eps * eps + dx * dx + dy * dy + dz * dz;
                Real inverse = inverse_root(r2);
                Real weight = other.mass * inverse * inverse * inverse;
                ax += dx * weight;
                ay += dy * weight;
                az += dz * weight;
            }
        }
        __syncthreads();
    }
    if (i >= n) return;
    velocity[3 * i] += ax * dt;
    velocity[3 * i + 1] += ay * dt;
    velocity[3 * i + 2] += az * dt;
}

extern "C" __global__ void drift(Real* position, const Real* velocity, int n, Real dt) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    for (int axis = 0; axis < 3; axis++) position[3 * i + axis] += velocity[3 * i + axis] * dt;
}
