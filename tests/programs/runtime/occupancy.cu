#include "../show.h"

__global__ void light(int* x) { x[threadIdx.x] = 1; }
__global__ void tiled(int* x) {
  __shared__ int tile[5000];
  tile[threadIdx.x] = x[0];
  __syncthreads();
  x[threadIdx.x] = tile[x[1]];
}

int main() {
  int blocks, grid, block;
  for (int threads : {1, 32, 96, 256, 1000, 1024, 2048})
    for (int shared : {0, 10000, 48 << 10, 100 << 10}) {
      cudaError_t status = cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, light, threads, shared);
      printf("%d threads, %d bytes: %d blocks, status %d\n", threads, shared, blocks, status);
    }
  SHOW(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, light, 0, 0));
  CHECK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, tiled, 64, 0));
  printf("tiled: %d blocks\n", blocks);
  CHECK(cudaOccupancyMaxPotentialBlockSize(&grid, &block, light));
  printf("best: %d blocks of %d\n", grid, block);
  CHECK(cudaOccupancyMaxPotentialBlockSize(&grid, &block, tiled, 0, 200));
  printf("at most 200: %d blocks of %d\n", grid, block);
  return 0;
}
