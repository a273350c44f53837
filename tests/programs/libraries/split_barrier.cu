#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cuda/barrier>
#include "../show.h"

__global__ void pass_round(int* out) {
  namespace cg = cooperative_groups;
  __shared__ cuda::barrier<cuda::thread_scope_block> barrier;
  __shared__ int values[128];
  cg::thread_block block = cg::this_thread_block();
  int own = threadIdx.x;
  if (own == 0) init(&barrier, block.size());
  block.sync();
  for (int round = 0; round < 3; round++) {
    values[threadIdx.x] = own;
    barrier.wait(barrier.arrive());
    own = values[(threadIdx.x + 40) % 128];
    barrier.arrive_and_wait();
  }
  auto pair_of_warps = cg::tiled_partition<64>(block);
  int sum = cg::reduce(pair_of_warps, own, cg::plus<int>());
  if (pair_of_warps.thread_rank() == 0) out[pair_of_warps.meta_group_rank()] = sum;
}

int main() {
  int* out = zeros<int>(2);
  pass_round<<<1, 128>>>(out);
  print_and_free("out", out, 2);
  return 0;
}
