#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>
#include "../show.h"

__global__ void sums(int* out) {
  using Reduce = cub::BlockReduce<int, 128>;
  using Scan = cub::BlockScan<int, 128>;
  __shared__ typename Reduce::TempStorage for_reduce;
  __shared__ typename Scan::TempStorage for_scan;
  int total = Reduce(for_reduce).Sum(threadIdx.x, 100), before;
  Scan(for_scan).ExclusiveSum(threadIdx.x, before);
  if (threadIdx.x == 0) out[0] = total;
  if (threadIdx.x == 127) out[1] = before;
}

int main() {
  int* out = zeros<int>(2);
  sums<<<1, 128>>>(out);
  print_and_free("out", out, 2);
  return 0;
}
