// Each body's sum split over several blocks.
//
// Changed: the grid has a second dimension. Its rows take the tiles in turn, and `advance` adds up their parts.
// Limit relieved: too few threads. With one a body, 16,384 bodies make 64 blocks, and a large card has over a
// hundred multiprocessors that each want several. Large systems gain too, as the last blocks end closer together.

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

extern "C" __global__ void sum_part(const Body* bodies, Real* parts, int n, Real eps) {
    extern __shared__ Body tile[];
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    // Threads past the end have no body, but must stay to fill the tiles and reach the barriers.
    Body mine = bodies[min(i, n - 1)];
    Real ax = 0, ay = 0, az = 0;
    for (int first = blockIdx.y * blockDim.x; first < n; first += gridDim.y * blockDim.x) {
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
    Real* part = parts + 3 * ((size_t)blockIdx.y * n + i);
    part[0] = ax;
    part[1] = ay;
    part[2] = az;
}

// Adds up each body's parts, always in the same order, and takes the step.
extern "C" __global__ void advance(const Real* parts, int splits, Real* position, Real* velocity, int n, Real dt) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    for (int k = 3 * i; k < 3 * i + 3; k++) {
        Real acceleration = 0;
        for (int split = 0; split < splits; split++) acceleration += parts[3 * (size_t)split * n + k];
        velocity[k] += acceleration * dt;
        position[k] += velocity[k] * dt;
    }
}
