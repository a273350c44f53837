// Correct uses of barriers, warp operations, atomics and fences. None may raise a finding.
#include <cooperative_groups.h>
namespace cg = cooperative_groups;

__device__ int thread_id() { return blockIdx.x * blockDim.x + threadIdx.x; }

__global__ void part_of_a_warp_leaves_before_a_barrier(const int* in, int* out, int n) {
  __shared__ int s[256];
  int t = threadIdx.x;
  if (t >= 201) {
    out[thread_id()] = -1;
    return;
  }
  s[t] = in[thread_id()];
  __syncthreads();
  out[thread_id()] = s[200 - t];
}

__global__ void threads_leave_a_loop_of_barriers(const int* in, int* out, int n) {
  __shared__ int s[256];
  int t = threadIdx.x;
  s[t] = in[thread_id()];
  for (int half = 128; half > 0; half /= 2) {
    __syncthreads();
    if (t >= half) {
      out[thread_id()] = s[t];
      return;
    }
    s[t] += s[t + half];
  }
  out[thread_id()] = s[0];
}

__device__ __noinline__ int block_sum(int value) {
  __shared__ int sums[8];
  for (int gap = 16; gap > 0; gap /= 2) value += __shfl_down_sync(~0u, value, gap);
  __syncthreads();
  if (threadIdx.x % 32 == 0) sums[threadIdx.x / 32] = value;
  __syncthreads();
  int total = 0;
  for (int warp = 0; warp < 8; warp++) total += sums[warp];
  return total;
}

__global__ void barriers_in_a_function_and_a_uniform_branch(const int* in, int* out, int n) {
  int value = in[thread_id()];
  if (blockIdx.x % 2) value -= block_sum(value);
  out[thread_id()] = value + block_sum(value * 3);
}

__global__ void counting_barriers(const int* in, int* out, int n) {
  int value = in[thread_id()], count = __syncthreads_count(value > 0);
  out[thread_id()] = count * 4 + !!__syncthreads_and(value > -995) * 2 + !!__syncthreads_or(value > 997);
}

// launch: block=64
__global__ void named_barriers_between_producer_and_consumer(const int* in, int* out, int n) {
  __shared__ int s[32];
  int lane = threadIdx.x % 32;
  if (threadIdx.x < 32) {
    s[lane] = in[thread_id()];
    asm volatile("bar.arrive 1, 64;" ::: "memory");
  } else {
    asm volatile("bar.sync 1, 64;" ::: "memory");
    out[thread_id()] = s[31 - lane];
  }
}

__global__ void last_warp_reduces_with_syncwarp(const int* in, int* out, int n) {
  __shared__ int s[256];
  int t = threadIdx.x;
  s[t] = in[thread_id()];
  for (int half = 128; half >= 32; half /= 2) {
    __syncthreads();
    if (t < half) s[t] += s[t + half];
  }
  if (t >= 32) return;
  for (int half = 16; half > 0; half /= 2) {
    __syncwarp();
    if (t < half) s[t] += s[t + half];
  }
  if (t == 0) out[blockIdx.x] = s[0];
}

__global__ void half_warps_synchronise_apart(const int* in, int* out, int n) {
  __shared__ int s[256];
  int t = threadIdx.x;
  s[t] = in[thread_id()];
  if (t % 32 < 16) {
    __syncwarp(0x0000ffff);
    out[thread_id()] = s[t ^ 15];
  } else {
    __syncwarp(0xffff0000);
    out[thread_id()] = -s[t ^ 1];
  }
}

__global__ void one_shuffle_from_two_branches(const int* in, int* out, int n) {
  int value = in[thread_id()];
  if (value % 2) out[thread_id()] = __shfl_xor_sync(~0u, value * 2, 1) + 1;
  else out[thread_id()] = __shfl_xor_sync(~0u, value * 3, 2) * 5;
}

// launch: grid=5 block=77
__global__ void shuffles_in_a_partial_warp(const double* in, double* out, int n) {
  double value = in[thread_id()];
  int lane = threadIdx.x % 32, lanes = min(32, 77 - (int)threadIdx.x / 32 * 32);
  unsigned mask = lanes == 32 ? ~0u : (1u << lanes) - 1;
  for (int gap = 16; gap > 0; gap /= 2) {
    double other = __shfl_down_sync(mask, value, gap);
    if (lane + gap < lanes) value += other;
  }
  out[thread_id()] = value;
}

__global__ void compaction_by_ballot(const int* in, int* out, int n) {
  int i = thread_id(), lane = i % 32;
  unsigned keep = __ballot_sync(~0u, in[i] > 300), before = __popc(keep & ((1u << lane) - 1));
  if (in[i] > 300) out[i - lane + before] = in[i] + __shfl_sync(keep, in[i], __ffs(keep) - 1);
}

// launch: compiler=nvrtc
__global__ void atomics_aggregated_by_key(const unsigned* in, unsigned* out, int n) {
  unsigned key = in[thread_id()] % 11, peers = __match_any_sync(~0u, key);
  if (threadIdx.x % 32 == __ffs(peers) - 1) atomicAdd(&out[key], __popc(peers));
}

__global__ void cooperative_tiles(const int* in, int* out, int n) {
  __shared__ int s[256];
  cg::thread_block block = cg::this_thread_block();
  auto tile = cg::tiled_partition<8>(block);
  int t = block.thread_rank(), value = s[t] = in[thread_id()];
  tile.sync();
  for (int gap = 4; gap > 0; gap /= 2) value += tile.shfl_xor(value, gap);
  value += s[t ^ 7];
  block.sync();
  out[thread_id()] = value * s[255 - t];
}

__global__ void every_integer_atomic(const int* in, int* out, int n) {
  int value = in[thread_id()], *slot = out + 16 * (threadIdx.x % 7);
  atomicAdd(slot, value), atomicSub(slot + 1, value), atomicMin(slot + 2, value), atomicMax(slot + 3, value);
  atomicOr(slot + 4, value & 0x155), atomicXor(slot + 5, value), atomicInc((unsigned*)slot + 6, 100);
  atomicAdd((unsigned long long*)(slot + 8), (unsigned long long)value << 20);
}

__global__ void float_atomics_that_sum_exactly(const float* in, float* out, int n) {
  __shared__ double total;
  if (threadIdx.x == 0) total = 0;
  __syncthreads();
  atomicAdd(&total, (double)floorf(in[thread_id()] * 8));
  atomicAdd(out + 1 + threadIdx.x % 5, floorf(in[thread_id()] * 16) / 4);
  __syncthreads();
  if (threadIdx.x == 0) atomicAdd(out, (float)total);
}

__device__ void atomic_max(float* address, float value) {
  int seen = *(int*)address, assumed;
  do {
    assumed = seen;
    seen = atomicCAS((int*)address, assumed, __float_as_int(fmaxf(value, __int_as_float(assumed))));
  } while (seen != assumed);
}

__global__ void compare_and_swap_loop(const float* in, float* out, int n) {
  atomic_max(out + threadIdx.x % 3, in[thread_id()]);
}

__global__ void look_before_an_atomic_maximum(const int* in, int* out, int n) {
  if (in[thread_id()] > out[0]) atomicMax(out, in[thread_id()]);
}

__global__ void every_thread_sets_one_flag(const int* in, int* out, int n) {
  __shared__ int found;
  if (threadIdx.x == 0) found = 0;
  __syncthreads();
  if (in[thread_id()] > 990) found = 1, out[0] = 1;
  __syncthreads();
  if (threadIdx.x == 0) out[1 + blockIdx.x] = found;
}

__device__ unsigned tickets;

__global__ void last_block_finishes_the_sum(const int* in, int* out, int n) {
  __shared__ bool last;
  int sum = block_sum(in[thread_id()]);
  if (threadIdx.x == 0) {
    out[1 + blockIdx.x] = sum;
    __threadfence();
    last = atomicInc(&tickets, gridDim.x) == gridDim.x - 1;
  }
  __syncthreads();
  if (!last) return;
  sum = block_sum(threadIdx.x < gridDim.x ? out[1 + threadIdx.x] : 0);
  if (threadIdx.x == 0) out[0] = sum, tickets = 0;
}

// launch: grid=4 block=64
__global__ void global_spin_lock(const int* in, int* out, int n) {
  while (atomicCAS(out, 0, 1) != 0) {}
  __threadfence();
  out[1] += in[thread_id()];
  __threadfence();
  atomicExch(out, 0);
}

// launch: grid=2 block=96
__global__ void shared_spin_lock(const int* in, int* out, int n) {
  __shared__ int lock, total;
  if (threadIdx.x == 0) lock = total = 0;
  __syncthreads();
  for (bool done = false; !done;)
    if (atomicExch(&lock, 1) == 0) {
      __threadfence_block();
      total += in[thread_id()];
      __threadfence_block();
      atomicExch(&lock, 0);
      done = true;
    }
  __syncthreads();
  out[thread_id()] = total;
}

// launch: grid=40 block=1024
__global__ void barrier_across_the_grid(const int* in, int* out, int n) {
  int t = threadIdx.x;
  if (t < 8) out[1 + blockIdx.x * 8 + t] = in[thread_id() % n];
  __syncthreads();
  if (t == 0) {
    __threadfence();
    atomicAdd(out, 1);
    while (*(volatile int*)out < gridDim.x) {}
    __threadfence();
  }
  __syncthreads();
  if (t < 8) out[1000 + blockIdx.x * 8 + t] = out[1 + (gridDim.x - 1 - blockIdx.x) * 8 + t];
}

// launch: block=32
__global__ void chained_prefix_through_flags(const int* in, int* out, int n) {
  if (threadIdx.x != 0) return;
  volatile int* ready = out + 100;
  int before = 0, next = blockIdx.x + 1;
  if (next < gridDim.x) {
    while (!ready[next]) {}
    __threadfence();
    before = out[next];
  }
  out[blockIdx.x] = before + in[blockIdx.x];
  __threadfence();
  ready[blockIdx.x] = 1;
}

__device__ int next_item;

// launch: grid=3 block=64
__global__ void queue_of_work(const int* in, int* out, int n) {
  for (int item; (item = atomicAdd(&next_item, 1)) < n;) out[item] = in[item] * item;
}

__global__ void slots_from_a_shared_counter(const int* in, int* out, int n) {
  __shared__ int count, kept[256];
  if (threadIdx.x == 0) count = 0;
  __syncthreads();
  if (in[thread_id()] > 0) kept[atomicAdd(&count, 1)] = in[thread_id()];
  __syncthreads();
  if (threadIdx.x < count) atomicAdd(&out[blockIdx.x], kept[threadIdx.x]);
}
