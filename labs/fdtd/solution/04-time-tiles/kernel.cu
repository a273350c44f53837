// Time tiling.
//
// Changed: a block takes up to four steps before it stores anything. What is wrong at the tile's edge creeps in by
// one cell a step, so the halo is four cells wide.
// Limit relieved: memory, by up to four times. It is paid for in arithmetic: 44% of a tile is now halo.

constexpr int SIDE = 32; // of a tile, with one thread a cell,
constexpr int HALO = 4;  // of which this many at each edge are halo; gpu.rs has the same constants

extern "C" __global__ void __launch_bounds__(SIDE * SIDE)
    advance(const Real* __restrict__ ez, const Real* __restrict__ hx, const Real* __restrict__ hy,
            Real* __restrict__ new_ez, Real* __restrict__ new_hx, Real* __restrict__ new_hy,
            const Real* __restrict__ keep, const Real* __restrict__ gain, int width, int height, int source,
            const Real* __restrict__ wave, int period, int phase, int steps) {
    __shared__ Real tile_ez[SIDE][SIDE], tile_hx[SIDE][SIDE], tile_hy[SIDE][SIDE];
    int column = threadIdx.x, row = threadIdx.y;
    int x = blockIdx.x * (SIDE - 2 * HALO) - HALO + column;
    int y = blockIdx.y * (SIDE - 2 * HALO) - HALO + row;
    int i = y * width + x;

    // A thread outside the grid holds zeros throughout, and stays for the barriers.
    bool inside = x >= 0 && x < width && y >= 0 && y < height;
    Real e = inside ? ez[i] : 0, own_hx = inside ? hx[i] : 0, own_hy = inside ? hy[i] : 0;
    Real own_keep = inside ? keep[i] : 0, own_gain = inside ? gain[i] : 0;

    for (int step = 0; step < steps; step++) {
        // At the tile's edge a thread takes itself for the missing neighbour, which spoils only the halo.
        tile_ez[row][column] = e;
        __syncthreads();
        if (inside) {
            own_hx -= tile_ez[min(row + 1, SIDE - 1)][column] - e;
            own_hy += tile_ez[row][min(column + 1, SIDE - 1)] - e;
        }
        tile_hx[row][column] = own_hx;
        tile_hy[row][column] = own_hy;
        __syncthreads();
        Real hx_above = tile_hx[max(row - 1, 0)][column], hy_left = tile_hy[row][max(column - 1, 0)];
        e = own_keep * e + own_gain * ((own_hy - hy_left) - (own_hx - hx_above));
        if (inside && i == source) e += wave[(phase + step) % period];
    }

    if (inside && min(column, row) >= HALO && max(column, row) < SIDE - HALO) {
        new_ez[i] = e;
        new_hx[i] = own_hx;
        new_hy[i] = own_hy;
    }
}
