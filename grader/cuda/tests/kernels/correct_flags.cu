// Correct uses of flags, fences and scopes. Every kernel runs as 4 blocks of 256 threads over `in[i] = i`, with
// `out` zeroed, and must raise nothing.
#define INDICES int t = threadIdx.x, i = blockIdx.x * blockDim.x + t

__device__ unsigned retired;
__global__ void thread_fence_reduction(const int* in, int* out, int n) {
  INDICES;
  __shared__ int s[256];
  __shared__ bool last;
  s[t] = in[i];
  for (int half = 128; half > 0; half /= 2) {
    __syncthreads();
    if (t < half) s[t] += s[t + half];
  }
  if (t == 0) out[blockIdx.x] = s[0];
  __threadfence();
  if (t == 0) last = atomicInc(&retired, gridDim.x) == gridDim.x - 1;
  __syncthreads();
  if (last && t == 5) out[0] += out[1] + out[2] + out[3], retired = 0;
}

__global__ void last_thread_reads_what_every_thread_wrote(const int* in, int* out, int n) {
  INDICES;
  if (i > 1) out[i] = in[i];
  __threadfence();
  if (atomicAdd(out, 1) == n - 1)
    for (int k = 2; k < n; k++) out[1] += out[k];
}

// The low two bits of a status say what the rest is: nothing yet, the block's own sum, or the sum up to it.
__global__ void look_back_with_packed_status(const int* in, int* out, int n) {
  volatile int* status = out;
  int b = gridDim.x - 1 - blockIdx.x, own = in[b + 1], sum = 0;
  if (threadIdx.x != 0) return;
  status[b] = own << 2 | 1;
  for (int k = b - 1, done = b == 0; !done;) {
    int word = status[k];
    if ((word & 3) == 2) sum += word >> 2, done = true;
    else if ((word & 3) == 1) sum += word >> 2, done = --k < 0;
  }
  status[b] = (sum + own) << 2 | 2;
}

struct Status {
  int flag, value;
};
__device__ void read_status(volatile int* from, Status& status) {
  int word = *from;
  status.flag = word & 3, status.value = word >> 2;
}

__global__ void look_back_by_a_whole_warp(const int* in, int* out, int n) {
  volatile int* status = out;
  int t = threadIdx.x, b = blockIdx.x, own = in[b + 1];
  if (t >= 32) return;
  if (t == 0) status[b] = own << 2 | 1;
  Status seen = {2, 0};
  do {
    if (t < b) read_status(status + b - 1 - t, seen);
  } while (__any_sync(~0u, seen.flag == 0));
  int nearest = __ffs(__ballot_sync(~0u, seen.flag == 2)) - 1, sum = t <= nearest ? seen.value : 0;
  for (int gap = 16; gap > 0; gap /= 2) sum += __shfl_down_sync(~0u, sum, gap);
  if (t == 0) status[b] = (sum + own) << 2 | 2;
}

__global__ void look_back_with_flags_beside_values(const int* in, int* out, int n) {
  volatile int *flags = out, *sums = out + 8, *prefixes = out + 16;
  int b = gridDim.x - 1 - blockIdx.x, sum = 0;
  if (threadIdx.x != 0) return;
  sums[b] = in[b + 1];
  __threadfence();
  flags[b] = 1;
  for (int k = b - 1; k >= 0; k--) {
    int flag;
    while ((flag = flags[k]) == 0) {}
    sum += flag == 2 ? prefixes[k] : sums[k];
    if (flag == 2) break;
  }
  prefixes[b] = sum + in[b + 1];
  __threadfence();
  flags[b] = 2;
}

__global__ void value_that_is_its_own_flag(const int* in, int* out, int n) {
  volatile int* prefix = out;
  int b = blockIdx.x;
  if (threadIdx.x != 0) return;
  while (b > 0 && prefix[b - 1] == 0) {}
  prefix[b] = (b > 0 ? prefix[b - 1] : 0) + in[b + 1];
}

__global__ void chain_that_hands_on_all_before_it(const int* in, int* out, int n) {
  INDICES;
  if (t == 0 && blockIdx.x > 0)
    while (atomicAdd(out + blockIdx.x - 1, 0) == 0) {}
  __syncthreads();
  if (t < 8) out[8 + blockIdx.x * 8 + t] = in[i] + (blockIdx.x > 0 ? out[8 + 7 - t] : 1);
  __syncthreads();
  if (t == 0) {
    __threadfence();
    atomicExch(out + blockIdx.x, 1);
  }
}

__global__ void ticket_lock_given_up_by_a_volatile_store(const int* in, int* out, int n) {
  INDICES;
  volatile int* serving = out + 1;
  if (t % 100 != 0) return;
  int ticket = atomicAdd(out, 1);
  while (*serving != ticket) {}
  __threadfence();
  out[2] += in[i];
  __threadfence();
  *serving = *serving + 1;
}

__global__ void spin_lock_given_up_by_a_volatile_store(const int* in, int* out, int n) {
  INDICES;
  if (t >= 3) return;
  while (atomicCAS(out, 0, 1) != 0) {}
  __threadfence();
  out[1] += in[i];
  __threadfence();
  *(volatile int*)out = 0;
}

__global__ void flag_that_calls_a_search_off(const int* in, int* out, int n) {
  INDICES;
  volatile int* found = out;
  for (int k = 0; k < 4 && !*found; k++)
    if (in[i] * 4 + k == 2003) *found = 1;
}

__global__ void whole_block_waits_through_a_shared_copy_of_a_flag(const int* in, int* out, int n) {
  INDICES;
  __shared__ int seen;
  volatile int* flag = out;
  if (i == n - 1) *flag = 1;
  do {
    __syncthreads();
    if (t == 0) seen = *flag;
    __syncthreads();
  } while (!seen);
}

__global__ void fence_by_a_warp_and_flag_by_one_lane(const int* in, int* out, int n) {
  INDICES;
  if (i < 32) {
    out[32 + t] = in[i];
    __threadfence();
    __syncwarp();
    if (t == 0) atomicExch(out, 1);
  } else if (i >= n - 32) {
    if (t % 32 == 0)
      while (atomicAdd(out, 0) == 0) {}
    __syncwarp();
    out[i] = out[32 + t % 32];
  }
}

__global__ void release_and_acquire(const int* in, int* out, int n) {
  INDICES;
  if (i == n - 1) {
    out[1] = in[i];
    asm volatile("st.release.gpu.u32 [%0], 1;" : : "l"(out) : "memory");
  }
  if (i != 0) return;
  for (int ready = 0; !ready;) asm volatile("ld.acquire.gpu.u32 %0, [%1];" : "=r"(ready) : "l"(out) : "memory");
  out[2] = out[1];
}

__global__ void block_atomics_on_the_blocks_own_counter(const int* in, int* out, int n) {
  INDICES;
  atomicAdd_block(out + 1 + blockIdx.x, in[i]);
  __syncthreads();
  if (t == 0) atomicAdd(out, out[1 + blockIdx.x]);
}

__global__ void volatile_warp_sum_with_syncwarp(const int* in, int* out, int n) {
  INDICES;
  volatile int* v = out + i - t;
  v[t] = in[i];
  __syncthreads();
  for (int gap = 32; t < 32 && gap > 0; gap /= 2) {
    int sum = v[t] + v[t + gap];
    __syncwarp();
    v[t] = sum;
    __syncwarp();
  }
}
