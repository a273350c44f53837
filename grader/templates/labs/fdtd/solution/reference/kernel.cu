// The definition, several steps at a time, so that the fields cross the card's memory less often.
// A block steps a tile in shared memory. Each step spoils one more cell at its rim, so the tiles overlap.

const int STEPS = 4, TILE = 32;

// The rule at the edges, to keep as in baseline/cpu.rs: the cell that stands for (x, y), or -1 where the fields are 0.
__device__ int cell(int x, int y, int width, int height) {
    return x >= 0 && x < width && y >= 0 && y < height ? y * width + x : -1;
}

extern "C" __global__ void advance(const Real* old_ez, const Real* old_hx, const Real* old_hy, Real* new_ez,
                                   Real* new_hx, Real* new_hy, const Real* keep, const Real* gain, const Real* wave,
                                   int period, int source, int width, int height, int first, int last) {
    __shared__ Real ez[TILE][TILE], hx[TILE][TILE], hy[TILE][TILE];
    int u = threadIdx.x, v = threadIdx.y;
    int x = blockIdx.x * (TILE - 2 * STEPS) + u - STEPS, y = blockIdx.y * (TILE - 2 * STEPS) + v - STEPS;
    int i = cell(x, y, width, height);
    auto of = [&](const Real* field) -> Real { return i < 0 ? 0 : field[i]; };
    Real e = of(old_ez), along = of(old_hx), across = of(old_hy), kept = of(keep), gained = of(gain);
    for (int step = first; step < last; step++) {
        ez[v][u] = e;
        __syncthreads();
        if (i >= 0) {
            along -= ez[min(v + 1, TILE - 1)][u] - e;
            across += ez[v][min(u + 1, TILE - 1)] - e;
        }
        hx[v][u] = along;
        hy[v][u] = across;
        __syncthreads();
        e = kept * e + gained * ((across - hy[v][max(u - 1, 0)]) - (along - hx[max(v - 1, 0)][u]));
        if (i == source) e += wave[step % period];
    }
    if (min(u, v) >= STEPS && max(u, v) < TILE - STEPS && x < width && y < height) {
        new_ez[i] = e;
        new_hx[i] = along;
        new_hy[i] = across;
    }
}
