#include <cooperative_groups.h>
#include "../show.h"

__global__ void rotate(int* x, int rounds) {
  cooperative_groups::grid_group grid = cooperative_groups::this_grid();
  int i = grid.thread_rank(), n = grid.size();
  x[i] = i;
  for (int round = 0; round < rounds; round++) {
    grid.sync();
    int next = x[(i + 70) % n];
    grid.sync();
    x[i] = next;
  }
}

int main() {
  int *x = zeros<int>(8 * 64), rounds = 3;
  void* arguments[] = {&x, &rounds};
  SHOW(cudaLaunchCooperativeKernel((void*)rotate, 8, 64, arguments));
  SHOW(cudaLaunchCooperativeKernel((void*)rotate, 100000, 64, arguments));
  print_and_free("x", x, 4);
  return 0;
}
