// Host code that separates the coordinates before each step: see kernel.cu.

#include "lab.h"

#include "kernel.cu"

void simulate(const Real *mass, Real position[][3], Real velocity[][3], size_t n, size_t steps, Real dt, Real eps) {
    size_t vector_bytes = 3 * n * sizeof(Real);
    Real *m, *x, *v;
    cudaMalloc(&m, n * sizeof(Real));
    cudaMalloc(&x, vector_bytes);
    cudaMalloc(&v, vector_bytes);
    cudaMemcpy(m, mass, n * sizeof(Real), cudaMemcpyHostToDevice);
    cudaMemcpy(x, position, vector_bytes, cudaMemcpyHostToDevice);
    cudaMemcpy(v, velocity, vector_bytes, cudaMemcpyHostToDevice);
    Real *apart;
    cudaMalloc(&apart, vector_bytes);

    // At least one thread for each body: the grid is rounded up to whole blocks.
    unsigned threads = parlab_tunable("block", 256), blocks = (n + threads - 1) / threads;
    for (size_t step = 0; step < steps; step++) {
        separate<<<blocks, threads>>>(x, apart, apart + n, apart + 2 * n, n);
        kick<<<blocks, threads>>>(m, apart, apart + n, apart + 2 * n, v, n, dt, eps);
        drift<<<blocks, threads>>>(x, v, n, dt);
    }

    cudaMemcpy(position, x, vector_bytes, cudaMemcpyDeviceToHost);
    cudaMemcpy(velocity, v, vector_bytes, cudaMemcpyDeviceToHost);
    cudaFree(m);
    cudaFree(x);
    cudaFree(v);
    cudaFree(apart);
}
