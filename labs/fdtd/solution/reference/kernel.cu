// Time tiling in registers.
//
// Changed: a warp walks down a tall strip, and pushes each row that it loads through a pipeline of eight steps.
// Stage k holds one row that has had k steps. When the row below arrives, it has all that it needs for one more,
// and hands the result to stage k + 1. Neighbours within a row come by shuffle.
// Limit relieved: the halo, and the barriers. A strip is high and 128 floats wide, so it can afford twice the steps
// of a square tile with half the waste, and no warp ever waits for another: each loads while others compute.

constexpr int WARP = 32;
constexpr unsigned ALL_LANES = 0xffffffff;
constexpr int CELLS = 16 / sizeof(Real); // of a row in each thread, for 16-byte loads,
constexpr int DEPTH = 8;                 // and steps in a launch; gpu.rs has the same constants

struct __align__(16) Cells {
    Real at[CELLS];
};

// One thread's part of one row.
struct Row {
    Cells ez, hx, hy, keep, gain;
};

struct Grid {
    const Real *ez, *hx, *hy;
    Real *new_ez, *new_hx, *new_hy;
    const Real *keep, *gain;
    int width, height, source;
    const Real* wave;
    int period, phase;
};

// Outside the grid all is zero. With no keep and no gain, ez stays so.
template <bool ALIGNED> __device__ __forceinline__ Row load(const Grid& grid, int x, int y) {
    Row row{};
    if (x < 0 || x >= grid.width || y < 0 || y >= grid.height) return row;
    int i = y * grid.width + x;
    if (ALIGNED) {
        return Row{*(const Cells*)&grid.ez[i], *(const Cells*)&grid.hx[i], *(const Cells*)&grid.hy[i],
                   *(const Cells*)&grid.keep[i], *(const Cells*)&grid.gain[i]};
    }
#pragma unroll
    for (int c = 0; c < CELLS; c++) {
        if (x + c < grid.width) {
            row.ez.at[c] = grid.ez[i + c];
            row.hx.at[c] = grid.hx[i + c];
            row.hy.at[c] = grid.hy[i + c];
            row.keep.at[c] = grid.keep[i + c];
            row.gain.at[c] = grid.gain[i + c];
        }
    }
    return row;
}

template <bool ALIGNED> __device__ __forceinline__ void store(const Grid& grid, int x, int y, const Row& row) {
    int i = y * grid.width + x;
    if (ALIGNED) {
        *(Cells*)&grid.new_ez[i] = row.ez;
        *(Cells*)&grid.new_hx[i] = row.hx;
        *(Cells*)&grid.new_hy[i] = row.hy;
        return;
    }
#pragma unroll
    for (int c = 0; c < CELLS; c++) {
        if (x + c < grid.width) {
            grid.new_ez[i + c] = row.ez.at[c];
            grid.new_hx[i + c] = row.hx.at[c];
            grid.new_hy[i + c] = row.hy.at[c];
        }
    }
}

// Row y after one more step, from the old ez below it and the new hx above it. The first and the last lane get their
// own values back from a shuffle, which spoils only the halo.
__device__ __forceinline__ Row take_step(Row row, const Cells& ez_below, const Cells& hx_above, int x, int y) {
    Real ez_beyond = __shfl_down_sync(ALL_LANES, row.ez.at[0], 1);
#pragma unroll
    for (int c = 0; c < CELLS; c++) {
        row.hx.at[c] -= ez_below.at[c] - row.ez.at[c];
        row.hy.at[c] += (c + 1 < CELLS ? row.ez.at[c + 1] : ez_beyond) - row.ez.at[c];
    }
    // The H outside the grid was updated like any other, and must count as zero.
    Real hy_before = __shfl_up_sync(ALL_LANES, row.hy.at[CELLS - 1], 1);
#pragma unroll
    for (int c = 0; c < CELLS; c++) {
        Real left = c > 0 ? row.hy.at[c - 1] : x > 0 ? hy_before : 0;
        Real above = y > 0 ? hx_above.at[c] : 0;
        Real curl = (row.hy.at[c] - left) - (row.hx.at[c] - above);
        row.ez.at[c] = row.keep.at[c] * row.ez.at[c] + row.gain.at[c] * curl;
    }
    return row;
}

// One warp a block. Block (x, y) stores `rows` rows of its strip, and loads STEPS more on each of the four sides.
template <int STEPS, bool ALIGNED> __device__ __forceinline__ void walk(const Grid& grid, int rows) {
    constexpr int HALO_LANES = (STEPS + CELLS - 1) / CELLS;
    int lane = threadIdx.x;
    int x = ((int)blockIdx.x * (WARP - 2 * HALO_LANES) - HALO_LANES + lane) * CELLS;
    int top = blockIdx.y * rows, bottom = min(top + rows, grid.height);
    bool stores = lane >= HALO_LANES && lane < WARP - HALO_LANES && x < grid.width;
    int source_x = grid.source % grid.width, source_y = grid.source / grid.width;
    Real kick[STEPS];
#pragma unroll
    for (int k = 0; k < STEPS; k++) kick[k] = grid.wave[(grid.phase + k) % grid.period];

    Row stage[STEPS + 1] = {};
    Row ahead = load<ALIGNED>(grid, x, top - STEPS);
#pragma unroll 1 // a second copy of the loop would need more registers than there are
    for (int y = top - STEPS; y < bottom + STEPS; y++) {
        // The next row is on its way from memory while this one goes down the pipeline.
        Row row = ahead;
        ahead = load<ALIGNED>(grid, x, y + 1);
#pragma unroll
        for (int k = 0; k < STEPS; k++) {
            Row stepped = take_step(stage[k], row.ez, stage[k + 1].hx, x, y - 1 - k);
#pragma unroll
            for (int c = 0; c < CELLS; c++) {
                if (y - 1 - k == source_y && x + c == source_x) stepped.ez.at[c] += kick[k];
            }
            stage[k] = row;
            row = stepped;
        }
        stage[STEPS] = row;
        if (stores && y - STEPS >= top) store<ALIGNED>(grid, x, y - STEPS, row);
    }
}

// Only at some widths does every row start on a 16-byte boundary.
template <int STEPS> __device__ __forceinline__ void advance(const Grid& grid, int rows) {
    grid.width % CELLS == 0 ? walk<STEPS, true>(grid, rows) : walk<STEPS, false>(grid, rows);
}

extern "C" __global__ void __launch_bounds__(WARP)
    advance_deep(const Real* ez, const Real* hx, const Real* hy, Real* new_ez, Real* new_hx, Real* new_hy,
                 const Real* keep, const Real* gain, int width, int height, int source, const Real* wave, int period,
                 int phase, int rows) {
    advance<DEPTH>({ez, hx, hy, new_ez, new_hx, new_hy, keep, gain, width, height, source, wave, period, phase}, rows);
}

// For the steps that are left over.
extern "C" __global__ void __launch_bounds__(WARP)
    advance_once(const Real* ez, const Real* hx, const Real* hy, Real* new_ez, Real* new_hx, Real* new_hy,
                 const Real* keep, const Real* gain, int width, int height, int source, const Real* wave, int period,
                 int phase, int rows) {
    advance<1>({ez, hx, hy, new_ez, new_hx, new_hy, keep, gain, width, height, source, wave, period, phase}, rows);
}
