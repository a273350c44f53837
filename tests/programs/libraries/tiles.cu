#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include "../show.h"

__global__ void sums(int* out) {
  namespace cg = cooperative_groups;
  cg::thread_block block = cg::this_thread_block();
  auto tile = cg::tiled_partition<16>(block);
  int sum = cg::reduce(tile, (int)block.thread_rank(), cg::plus<int>());
  if (tile.thread_rank() == 0) out[tile.meta_group_rank()] = sum;
}

int main() {
  int* out = zeros<int>(4);
  sums<<<1, 64>>>(out);
  print_and_free("sums", out, 4);
  return 0;
}
