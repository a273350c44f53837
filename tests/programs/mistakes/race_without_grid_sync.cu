#include <cooperative_groups.h>
#include "../show.h"

__global__ void rotate(int* x) {
  auto grid = cooperative_groups::this_grid();
  x[blockIdx.x] = blockIdx.x;
  grid.sync();
  int next = x[(blockIdx.x + 1) % gridDim.x];  // finding: global_race
  x[blockIdx.x] = next;
}

int main() {
  int* x = zeros<int>(2);
  void* arguments[] = {&x};
  CHECK(cudaLaunchCooperativeKernel((void*)rotate, 2, 1, arguments));
  CHECK(cudaFree(x));
  return 0;
}
