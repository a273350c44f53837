// Correct uses of shuffles, votes, atomics and fences. See correct_barriers.cu for how they are run.
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>
namespace cg = cooperative_groups;
#define INDICES int t = threadIdx.x, i = blockIdx.x * blockDim.x + t

__global__ void last_warp_with_syncwarp(const int* in, int* out, int n) {
  INDICES;
  __shared__ int s[256];
  s[t] = in[i];
  __syncthreads();
  for (int d = 128; d >= 32; d /= 2) {
    if (t < d) s[t] += s[t + d];
    __syncthreads();
  }
  if (t < 32)
    for (int d = 16; d > 0; d /= 2) {
      int sum = s[t] + s[t + d];
      __syncwarp();
      s[t] = sum;
      __syncwarp();
    }
  if (t == 0) out[blockIdx.x] = s[0];
}

__global__ void shuffles_under_a_ballot_mask(const int* in, int* out, int n) {
  INDICES;
  unsigned mask = __ballot_sync(~0u, t % 32 < 20);
  if (t % 32 < 20) out[i] = __shfl_sync(mask, in[i], (t % 32 + 3) % 20) + __popc(mask);
}

__global__ void shuffle_from_outside_the_mask_unused(const int* in, int* out, int n) {
  INDICES;
  unsigned mask = __ballot_sync(~0u, t % 32 < 21);
  if (t % 32 >= 21) return;
  int sum = in[i];
  for (int d = 16; d > 0; d /= 2) {
    int other = __shfl_down_sync(mask, sum, d);
    if (t % 32 + d < 21) sum += other;
  }
  if (t % 32 == 0) out[i] = sum;
}

__global__ void half_warps_on_their_own(const int* in, int* out, int n) {
  INDICES;
  double value = in[i] + 0.25;
  if (t & 16) value += __shfl_xor_sync(0xffff0000u, value, 5, 16);
  else value -= 2 * __shfl_up_sync(0x0000ffffu, value, 2, 8);
  out[i] = value * 4 + __any_sync(~0u, t == 40) + 2 * __all_sync(~0u, t < 100);
}

__global__ void histogram_in_shared_memory(const int* in, int* out, int n) {
  INDICES;
  __shared__ unsigned bins[64];
  if (t < 64) bins[t] = 0;
  __syncthreads();
  atomicAdd(&bins[in[i] * in[i] % 64], 1);
  __syncthreads();
  if (t < 64) atomicAdd(&out[t], bins[t]);
}

__global__ void every_integer_atomic(const int* in, int* out, int n) {
  INDICES;
  atomicMax(out, in[i]), atomicMin(out + 1, -in[i]), atomicSub(out + 2, 3), atomicOr(out + 3, 1 << t % 20);
  atomicXor(out + 4, in[i] * in[i]), atomicInc((unsigned*)out + 5, 99), atomicDec((unsigned*)out + 6, 99);
  atomicAdd((unsigned long long*)(out + 8), 1ull << 30), atomicAdd((float*)(out + 10), 0.5f);
  atomicAdd((double*)(out + 12), 0.25);
}

__global__ void maximum_by_compare_and_swap(const int* in, int* out, int n) {
  INDICES;
  float mine = in[i] * 37 % 1001;
  int seen = atomicAdd(out, 0), assumed;
  do {
    assumed = seen;
    seen = atomicCAS(out, assumed, __float_as_int(fmaxf(mine, __int_as_float(assumed))));
  } while (seen != assumed);
}

// The form in NVIDIA's programming guide starts with a plain read.
__global__ void compare_and_swap_after_a_plain_read(const int* in, int* out, int n) {
  INDICES;
  if (t % 32) return;
  int seen = *out, assumed;
  do {
    assumed = seen;
    seen = atomicCAS(out, assumed, assumed + in[i]);
  } while (seen != assumed);
}

__global__ void spin_lock_taken_by_one_thread_a_block(const int* in, int* out, int n) {
  INDICES;
  if (t == 0) {
    while (atomicCAS(out, 0, 1) != 0) {}
    __threadfence();
    *(volatile int*)(out + 1) += in[i] + 1;
    __threadfence();
    atomicExch(out, 0);
  }
}

__global__ void spin_lock_within_a_warp(const int* in, int* out, int n) {
  INDICES;
  __shared__ int lock;
  __shared__ volatile int total;
  if (t == 0) lock = 0, total = 0;
  __syncthreads();
  if (t < 40) {
    while (atomicCAS(&lock, 0, 1) != 0) {}
    __threadfence_block();
    total = total + in[i];
    __threadfence_block();
    atomicExch(&lock, 0);
  }
  __syncthreads();
  out[i] = total;
}

__global__ void last_block_finishes_the_sum(const int* in, int* out, int n) {
  INDICES;
  __shared__ bool last;
  volatile int* partial = out + 8;
  if (t == 0) {
    partial[blockIdx.x] = in[i] + 5;
    __threadfence();
    last = atomicInc((unsigned*)out, gridDim.x) == gridDim.x - 1;
  }
  __syncthreads();
  if (last && t < gridDim.x) atomicAdd(out + 1, partial[t]);
}

__global__ void slots_claimed_with_an_atomic(const int* in, int* out, int n) {
  INDICES;
  if (in[i] % 3 == 0) {
    int slot = atomicAdd(out, 1);
    out[1 + slot] = slot * 2;
  }
}

__global__ void tiles_reduce_and_scan(const int* in, int* out, int n) {
  cg::thread_block block = cg::this_thread_block();
  cg::thread_block_tile<32> warp = cg::tiled_partition<32>(block);
  auto eight = cg::tiled_partition<8>(warp);
  int i = cg::this_grid().thread_rank(), first = i / 32 * 32;
  assert(cg::reduce(warp, in[i], cg::plus<int>()) == 32 * first + 496);
  assert(cg::reduce(eight, (double)in[i], cg::greater<double>()) == (i | 7));
  assert(cg::exclusive_scan(eight, 2) == 2 * (i % 8));
  assert(eight.ballot(i % 2) == 0xaa && eight.meta_group_rank() == i % 32 / 8 && warp.meta_group_size() == 8);
  assert(warp.shfl((unsigned char)i, 3) == (first + 3) % 256);
  out[i] = cg::inclusive_scan(warp, in[i]);
}

__device__ int group_sum(cg::thread_group group, int* scratch, int value) {
  int rank = group.thread_rank();
  for (int d = group.size() / 2; d > 0; d /= 2) {
    scratch[rank] = value;
    group.sync();
    if (rank < d) value += scratch[rank + d];
    group.sync();
  }
  return value;
}

__global__ void one_function_for_any_group(const int* in, int* out, int n) {
  INDICES;
  __shared__ int s[256];
  cg::thread_block block = cg::this_thread_block();
  out[i] = group_sum(block, s, in[i]) + group_sum(cg::tiled_partition(block, 16), s + t / 16 * 16, t);
}

__global__ void one_atomic_for_the_active_threads(const int* in, int* out, int n) {
  INDICES;
  if (in[i] % 5 == 1) {
    cg::coalesced_group active = cg::coalesced_threads();
    int sum = cg::reduce(active, in[i], cg::plus<int>());
    if (active.thread_rank() == 0) atomicAdd(out, sum);
  }
}

__global__ void lanes_grouped_by_value(const int* in, int* out, int n) {
  INDICES;
  unsigned peers = __match_any_sync(~0u, in[i] % 3);
  out[i] = peers ^ __reduce_add_sync(~0u, in[i]) ^ __ffs(peers);
}
