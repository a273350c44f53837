// Each pair once.
//
// Changed: the pull of j on i and the pull of i on j share their distance, so one visit serves both: 17
// instructions for two interactions, where the rung below spends 14 on each.
// Limit relieved: instruction issue, which was already close to its peak. Only less work goes faster.
//
// The price is that a visit adds to two sums. A warp keeps a group of bodies and their sums in registers, and
// meets the later bodies in tiles of 32. Each lane starts with a different body of the tile and passes that
// body's sum on to its neighbour after every visit, so no two lanes add to the same sum at once. The passing
// costs the same however many bodies a lane holds, which is why it holds several.

constexpr int WARP = 32;
constexpr unsigned ALL_LANES = 0xffffffff;
constexpr int BODIES_PER_LANE = REAL_IS_DOUBLE ? 8 : 13; // as many as the registers hold
constexpr int GROUP = WARP * BODIES_PER_LANE;            // gpu.rs has the same constant,
constexpr int PARTS = 4;                                 // and this one
constexpr int WARPS_PER_MULTIPROCESSOR = REAL_IS_DOUBLE ? 12 : 16;
constexpr int UNROLL = REAL_IS_DOUBLE ? 2 : 8;

struct __align__(16) Body {
    Real x, y, z, mass;
};

struct Sum {
    Real x, y, z;
};

#if REAL_IS_DOUBLE
// The card estimates y = 1/sqrt(r2) to 20 bits. With e = 1 - r2 y^2, the wanted r2^(-3/2) is
// y^3 (1 + 3/2 e + 15/8 e^2) to the last bit, and that is 15/8 y^3 ((e + 2/5)^2 + 28/75). Completing the square
// saves an operation a pair, because the 15/8 can wait until the sum is finished.
constexpr Real SCALE = 15.0 / 8.0;

__device__ __forceinline__ Real inverse_cube_over_scale(Real r2) {
    Real y;
    asm("rsqrt.approx.ftz.f64 %0, %1;" : "=d"(y) : "d"(r2));
    Real y2 = y * y;
    Real shifted = fma(-r2, y2, 7.0 / 5.0);
    return y2 * y * fma(shifted, shifted, 28.0 / 75.0);
}
#else
constexpr Real SCALE = 1;

__device__ __forceinline__ Real inverse_cube_over_scale(Real r2) {
    Real y;
    asm("rsqrt.approx.ftz.f32 %0, %1;" : "=f"(y) : "f"(r2));
    return y * y * y;
}
#endif

__device__ __forceinline__ Body load_body(const Real* mass, const Real* position, int i) {
    const Real* xyz = position + 3 * (size_t)i;
    return Body{xyz[0], xyz[1], xyz[2], mass[i]};
}

// The sums of 32 bodies, laid out so that a warp's atomics fall on neighbouring addresses.
struct TileSums {
    Real axis[3][WARP];
};

__device__ __forceinline__ void add_sum(TileSums& tile, int lane, Sum sum) {
    atomicAdd(&tile.axis[0][lane], sum.x);
    atomicAdd(&tile.axis[1][lane], sum.y);
    atomicAdd(&tile.axis[2][lane], sum.z);
}

// Adds the pull of b on a to `on_a`, and the pull of a on b to `on_b`. The order of the operands changes how the
// compiler deals values to the two banks of registers, and the speed by a few percent: measure if you touch it.
__device__ __forceinline__ void visit(const Body& a, const Body& b, Real eps2, Sum& on_a, Sum& on_b) {
    Real dx = a.x - b.x, dy = a.y - b.y, dz = a.z - b.z;
    Real weight = inverse_cube_over_scale(fma(dz, dz, fma(dy, dy, fma(dx, dx, eps2))));
    Real towards_a = weight * a.mass, towards_b = b.mass * weight;
    on_a.x = fma(-dx, towards_b, on_a.x);
    on_a.y = fma(-dy, towards_b, on_a.y);
    on_a.z = fma(-dz, towards_b, on_a.z);
    on_b.x = fma(towards_a, dx, on_b.x);
    on_b.y = fma(towards_a, dy, on_b.y);
    on_b.z = fma(towards_a, dz, on_b.z);
}

// Starts the sums with the pulls within each group, which `sum_pairs` leaves out because they include a body's pull
// on itself. A block takes 32 bodies, and PARTS threads share each of them, so that a small system fills the card.
extern "C" __global__ void __launch_bounds__(PARTS * WARP)
    sum_within(const Real* mass, const Real* position, TileSums* sums, int n, Real eps2) {
    __shared__ Body group[GROUP];
    int first = blockIdx.x * WARP / GROUP * GROUP, count = min(GROUP, n - first);
    for (int j = threadIdx.x; j < count; j += PARTS * WARP) group[j] = load_body(mass, position, first + j);
    __syncthreads();

    int body = threadIdx.x / PARTS, part = threadIdx.x % PARTS;
    int own = min((int)blockIdx.x * WARP + body, n - 1) - first;
    Body mine = group[own];
    Sum on_mine{0, 0, 0}, unused{0, 0, 0};
#pragma unroll 4
    for (int j = part; j < count; j += PARTS) {
        // Any softening will do for the body itself, at distance 0, so long as the weight cannot overflow.
        visit(mine, group[j], j == own ? 1 : eps2, on_mine, unused);
    }

    Real sum[3] = {on_mine.x, on_mine.y, on_mine.z};
#pragma unroll
    for (int axis = 0; axis < 3; axis++) {
        for (int apart = PARTS / 2; apart > 0; apart /= 2) sum[axis] += __shfl_xor_sync(ALL_LANES, sum[axis], apart);
        if (part == 0) sums[blockIdx.x].axis[axis][body] = sum[axis];
    }
}

// One warp a block. Block (x, y) pairs group y with the `span` bodies from x * span on, as far as they come
// after the group. `span` is a multiple of 32.
extern "C" __global__ void __launch_bounds__(WARP, WARPS_PER_MULTIPROCESSOR)
    sum_pairs(const Real* mass, const Real* position, TileSums* sums, int n, int span, Real eps2) {
    int lane = threadIdx.x;
    int group = blockIdx.y * GROUP;
    int begin = max((int)blockIdx.x * span, group + GROUP);
    int end = min((int)(blockIdx.x + 1) * span, n);
    if (begin >= end) return;

    Body mine[BODIES_PER_LANE];
    Sum on_mine[BODIES_PER_LANE];
#pragma unroll
    for (int k = 0; k < BODIES_PER_LANE; k++) {
        mine[k] = load_body(mass, position, group + k * WARP + lane);
        on_mine[k] = Sum{0, 0, 0};
    }

    // The tile is stored twice over, so that `lane + turn` needs no wrapping.
    __shared__ Body tile[2 * WARP];
    for (int first = begin; first < end; first += WARP) {
        // Past the end there are bodies without mass, which pull on nothing.
        Body loaded = first + lane < n ? load_body(mass, position, first + lane) : Body{};
        __syncwarp();
        tile[lane] = loaded;
        tile[lane + WARP] = loaded;
        __syncwarp();

        Sum on_other{0, 0, 0};
#pragma unroll UNROLL
        for (int turn = 0; turn < WARP; turn++) {
            Body other = tile[lane + turn];
#pragma unroll
            for (int k = 0; k < BODIES_PER_LANE; k++) visit(mine[k], other, eps2, on_mine[k], on_other);
            on_other.x = __shfl_sync(ALL_LANES, on_other.x, (lane + 1) % WARP);
            on_other.y = __shfl_sync(ALL_LANES, on_other.y, (lane + 1) % WARP);
            on_other.z = __shfl_sync(ALL_LANES, on_other.z, (lane + 1) % WARP);
        }
        // After 32 turns each sum is back with the lane that loaded its body.
        add_sum(sums[first / WARP], lane, on_other);
    }

#pragma unroll
    for (int k = 0; k < BODIES_PER_LANE; k++) add_sum(sums[group / WARP + k], lane, on_mine[k]);
}

// One thread for each coordinate.
extern "C" __global__ void finish_step(Real* position, Real* velocity, const TileSums* sums, int n, Real dt) {
    int k = blockIdx.x * blockDim.x + threadIdx.x, i = k / 3;
    if (i >= n) return;
    velocity[k] += sums[i / WARP].axis[k % 3][i % WARP] * SCALE * dt;
    position[k] += velocity[k] * dt;
}
