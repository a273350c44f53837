// Faulty uses of `volatile`, fences and scopes, launched and marked as in faulty.cu.
#define INDICES int t = threadIdx.x, i = blockIdx.x * blockDim.x + t

__global__ void volatile_total_of_the_blocks(const int* in, int* out, int n) {
  INDICES;
  if (t == 0) *(volatile int*)out += in[i];  // finds global_race
}

__global__ void volatile_count_by_one_warp(const int* in, int* out, int n) {
  INDICES;
  if (i < 32) *(volatile int*)out += 1;  // finds global_race
}

__global__ void volatile_total_of_the_warps(const int* in, int* out, int n) {
  INDICES;
  __shared__ volatile int total;
  if (t == 0) total = 0;
  __syncthreads();
  if (t % 32 == 0) total += in[i];  // finds shared_race
  __syncthreads();
  out[i] = total;
}

__global__ void volatile_total_between_fences(const int* in, int* out, int n) {
  INDICES;
  __threadfence();
  if (t == 0) *(volatile int*)out += in[i];  // finds global_race
  __threadfence();
}

__global__ void volatile_maximum(const int* in, int* out, int n) {
  INDICES;
  volatile int* best = out;
  if (t == 1 && in[i] > *best) *best = in[i];  // finds global_race
}

__global__ void volatile_warp_sum_in_global_memory(const int* in, int* out, int n) {
  INDICES;
  volatile int* v = out;
  if (i < 32)
    for (int gap = 32; gap > 0; gap /= 2) v[t] += v[t + gap] + in[t];  // finds global_race
}

__global__ void volatile_warp_maximum_and_then_a_fence(const int* in, int* out, int n) {
  INDICES;
  __shared__ volatile int s[256];
  s[t] = in[i];
  __syncthreads();
  for (int gap = 32; t < 32 && gap > 0; gap /= 2) {
    int other = s[t + gap];  // finds shared_race
    if (other > s[t]) s[t] = other;  // finds shared_race
  }
  __threadfence();
}

__global__ void volatile_in_place_of_a_barrier(const int* in, int* out, int n) {
  INDICES;
  __shared__ volatile int s[256];
  s[t] = in[i];  // finds shared_race
  out[i] = s[(t + 64) % 256];  // finds shared_race
}

__global__ void volatile_clearing_beside_atomics(const int* in, int* out, int n) {
  INDICES;
  if (i == 0) *(volatile int*)out = 0;  // finds global_race
  __syncthreads();
  atomicAdd(out, in[i]);  // finds global_race
}

__global__ void block_atomic_on_a_total_of_the_grid(const int* in, int* out, int n) {
  INDICES;
  atomicAdd_block(out, in[i]);  // finds global_race
}

__global__ void lock_of_block_scope_between_blocks(const int* in, int* out, int n) {
  INDICES;
  if (t != 0) return;
  while (atomicCAS_block(out, 0, 1) != 0) {}  // finds global_race
  __threadfence();
  out[1] += in[i];
  __threadfence();
  atomicExch_block(out, 0);
}

__device__ void wait_for(int* flag) {
  while (atomicAdd(flag, 0) == 0) {}
  __threadfence();
}

__global__ void fence_before_the_data(const int* in, int* out, int n) {
  INDICES;
  if (i == 0) __threadfence(), out[1] = n, atomicExch(out, 1);
  if (i == 600) wait_for(out), out[2] = out[1];  // finds global_race
}

__global__ void fence_after_the_flag(const int* in, int* out, int n) {
  INDICES;
  if (i == 0) out[1] = n, atomicExch(out, 1), __threadfence(), atomicAdd(out + 3, 1);
  if (i == 600) wait_for(out), out[2] = out[1];  // finds global_race
}

__global__ void fence_of_block_scope_between_blocks(const int* in, int* out, int n) {
  INDICES;
  if (i == 0) out[1] = n, __threadfence_block(), atomicExch(out, 1);
  if (i == 600) wait_for(out), out[2] = out[1];  // finds global_race
}

__global__ void fence_by_a_thread_that_did_not_write(const int* in, int* out, int n) {
  INDICES;
  if (i == 1) out[1] = n;
  if (i == 100) __threadfence(), atomicExch(out, 1);
  if (i == 600) wait_for(out), out[2] = out[1];  // finds global_race
}

__global__ void flag_by_a_thread_that_did_not_fence(const int* in, int* out, int n) {
  INDICES;
  if (i == 1) out[1] = n, __threadfence();
  if (i == 100) atomicExch(out, 1);
  if (i == 600) wait_for(out), out[2] = out[1];  // finds global_race
}

__global__ void wait_by_a_thread_that_does_not_read(const int* in, int* out, int n) {
  INDICES;
  if (i == 0) out[1] = n, __threadfence(), atomicExch(out, 1);
  if (i == 600) wait_for(out);
  if (i == 700) out[2] = out[1];  // finds global_race
}

__global__ void atomic_on_a_word_that_is_no_flag(const int* in, int* out, int n) {
  INDICES;
  if (i == 0) out[1] = n, __threadfence(), atomicExch(out, 1);
  if (i == 600 && atomicAdd(out + 3, 1) == 0) __threadfence(), out[2] = out[1];  // finds global_race
}

__global__ void volatile_flag_with_no_fence_after_it(const int* in, int* out, int n) {
  INDICES;
  volatile int* ready = out;
  if (i == 0) out[1] = n, __threadfence(), *ready = 1;
  if (i != 600) return;
  while (!*ready) {}
  out[2] = out[1];  // finds global_race
}

__global__ void volatile_message_and_flag_with_no_fence(const int* in, int* out, int n) {
  INDICES;
  volatile int *ready = out, *message = out + 1;
  if (i == 0) *message = n, *ready = 1;
  if (i != 600) return;
  while (!*ready) {}
  out[2] = *message;  // finds global_race
}

__global__ void lock_given_up_with_no_fence(const int* in, int* out, int n) {
  INDICES;
  if (t != 0) return;
  while (atomicCAS(out, 0, 1) != 0) {}
  __threadfence();
  out[1] += in[i];  // finds global_race
  atomicExch(out, 0);
}
