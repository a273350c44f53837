#include "../show.h"

__global__ void __launch_bounds__(128) tiled(int* x) {
  __shared__ int tile[100];
  tile[threadIdx.x] = x[0];
  __syncthreads();
  x[threadIdx.x] = tile[x[1]];
}

int main() {
  cudaFuncAttributes about;
  SHOW(cudaFuncGetAttributes(&about, tiled));
  printf("shared %zu, dynamic %d, local %zu, threads %d, binary %d\n", about.sharedSizeBytes,
         about.maxDynamicSharedSizeBytes, about.localSizeBytes, about.maxThreadsPerBlock, about.binaryVersion);
  return 0;
}
