// Waves on a grid, on the GPU. README.md has the definition and the tasks.
//
// The grader compiles this file twice: with `Real` as `float`, and as `double`.
// Cell (x, y) is at y * width + x. gpu.rs starts a two-dimensional grid that usually reaches past the edges.

// Updates one cell's hx and hy.
extern "C" __global__ void update_h(const Real* ez, Real* hx, Real* hy, int width, int height) {
    // TODO
}

// Updates one cell's ez. The cell at the index `source` also gets `kick`, which is this step's value of the wave.
extern "C" __global__ void update_e(Real* ez, const Real* hx, const Real* hy, int width, int height,
                                    const Real* keep, const Real* gain, int source, Real kick) {
    // TODO
}
