// Waves on a grid, on the GPU. README.md has the definition and the tasks.
//
// Cell (x, y) is at y * width + x. The grid of threads is two-dimensional, and usually reaches past the edges.

#include "lab.h" // The grader builds this file twice: with `Real` as float, and as double.

// Updates one cell's hx and hy.
__global__ void update_h(const Real *ez, Real *hx, Real *hy, int width, int height) {
    // TODO
}

// Updates one cell's ez. The cell at the index `source` also gets `kick`, which is this step's value of the wave.
__global__ void update_e(Real *ez, const Real *hx, const Real *hy, int width, int height, const Real *keep,
                         const Real *gain, int source, Real kick) {
    // TODO
}

// The host's side works as it is: it copies the grid to the GPU, launches both kernels for each step, and copies back.
void simulate(Real *ez, Real *hx, Real *hy, const Real *keep, const Real *gain, const Real *wave, size_t wave_length,
              size_t source, size_t width, size_t height, size_t steps) {
    enum { EZ, HX, HY, KEEP, GAIN, ARRAYS };
    const Real *on_host[ARRAYS] = {ez, hx, hy, keep, gain};
    Real *on_gpu[ARRAYS];
    size_t bytes = width * height * sizeof(Real);
    for (int i = 0; i < ARRAYS; i++) {
        cudaMalloc(&on_gpu[i], bytes);
        cudaMemcpy(on_gpu[i], on_host[i], bytes, cudaMemcpyHostToDevice);
    }

    // A block covers 64 x 4 cells, and the grid is rounded up to whole blocks.
    dim3 block(64, 4), grid((width + 63) / 64, (height + 3) / 4);
    for (size_t step = 0; step < steps; step++) {
        update_h<<<grid, block>>>(on_gpu[EZ], on_gpu[HX], on_gpu[HY], width, height);
        update_e<<<grid, block>>>(on_gpu[EZ], on_gpu[HX], on_gpu[HY], width, height, on_gpu[KEEP], on_gpu[GAIN], source,
                                  wave[step % wave_length]);
    }

    cudaMemcpy(ez, on_gpu[EZ], bytes, cudaMemcpyDeviceToHost);
    cudaMemcpy(hx, on_gpu[HX], bytes, cudaMemcpyDeviceToHost);
    cudaMemcpy(hy, on_gpu[HY], bytes, cudaMemcpyDeviceToHost);
    for (Real *array : on_gpu) cudaFree(array);
}
