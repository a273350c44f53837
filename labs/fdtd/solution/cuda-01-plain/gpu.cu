// The kernels of the Rust rung, behind ordinary host code.

#include "lab.h"

#include "kernel.cu"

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
