// Faulty kernels, which never run on a card. A comment `finds: kind [buffer]` marks each line on which a finding
// is right. Every kernel must raise one, and none anywhere else.

__device__ int thread_id() { return blockIdx.x * blockDim.x + threadIdx.x; }

__global__ void reads_before_the_start(const int* in, int* out, int n) {
  out[thread_id()] = in[thread_id() - 1];  // finds: out_of_bounds in
}

__global__ void unsigned_index_wraps(const double* in, double* out, int n) {
  out[threadIdx.x - 1] = 1;  // finds: out_of_bounds out
}

__global__ void atomic_past_the_end(const int* in, int* out, int n) {
  atomicAdd(&out[thread_id() + 1], 1);  // finds: out_of_bounds out
}

__global__ void writes_through_null(const int* in, int* out, int n) {
  int* p = n > 0 ? nullptr : out;
  p[threadIdx.x] = 1;  // finds: out_of_bounds
}

__global__ void shared_array_overruns_its_neighbour(const int* in, int* out, int n) {
  __shared__ int first[255], second[256];
  second[threadIdx.x] = 0;
  first[threadIdx.x] = 1;  // finds: out_of_bounds first
}

// launch: shared=256
__global__ void dynamic_size_given_in_elements(const int* in, int* out, int n) {
  extern __shared__ int pool[];
  pool[threadIdx.x] = 1;  // finds: out_of_bounds pool
}

__global__ void local_array_overruns_its_neighbour(const int* in, int* out, int n) {
  int low[4], high[4];
  for (int k = 0; k < 4; k++) low[k] = high[k] = in[k];
  for (int k = 0; k <= 4; k++) out[thread_id()] += low[k];  // finds: out_of_bounds low
}

__device__ void clear(float* values, int count) {
  for (int k = 0; k < count; k++) values[k] = 0;  // finds: out_of_bounds window
}

// launch: from=clear
__global__ void local_array_overrun_in_a_function(const float* in, float* out, int n) {
  float window[3][3], spare[9];
  clear(spare, 9);
  clear(window[0], 10);
  out[thread_id()] = window[1][1] + spare[0];
}

__constant__ float weights[9];

__global__ void constant_array_overrun(const float* in, float* out, int n) {
  out[thread_id()] = weights[threadIdx.x % 10];  // finds: out_of_bounds weights
}

__global__ void misaligned_shared_double(const int* in, int* out, int n) {
  __shared__ int words[514];
  ((double*)(words + 1))[threadIdx.x] = 1;  // finds: misaligned words
}

__global__ void word_store_into_an_odd_row(const int* in, int* out, int n) {
  if (threadIdx.x == 0) *(int*)((char*)out + blockIdx.x * 17) = 1;  // finds: misaligned out
}

__global__ void tile_is_refilled_too_soon(const int* in, int* out, int n) {
  __shared__ int tile[256];
  for (int start = 0; start < 512; start += 256) {
    tile[threadIdx.x] = in[start + threadIdx.x];  // finds: shared_race tile
    __syncthreads();
    out[thread_id()] += tile[255 - threadIdx.x];  // finds: shared_race tile
  }
}

// launch: block=32
__global__ void warp_is_assumed_to_run_in_step(const int* in, int* out, int n) {
  __shared__ int s[32];
  s[threadIdx.x] = in[thread_id()];       // finds: shared_race s
  out[thread_id()] = s[threadIdx.x ^ 1];  // finds: shared_race s
}

// launch: block=64
__global__ void volatile_reduction_from_before_volta(const int* in, int* out, int n) {
  __shared__ volatile int s[64];
  int t = threadIdx.x;
  s[t] = in[thread_id()];
  __syncthreads();
  for (int half = 32; half > 0 && t < 32; half /= 2) s[t] += s[t + half];  // finds: shared_race s
}

__global__ void syncwarp_where_the_block_must_meet(const int* in, int* out, int n) {
  __shared__ int s[256];
  s[threadIdx.x] = in[thread_id()];  // finds: shared_race s
  __syncwarp();
  out[thread_id()] = s[threadIdx.x ^ 32];  // finds: shared_race s
}

__global__ void bins_are_read_before_all_have_added(const int* in, int* out, int n) {
  __shared__ int total;
  if (threadIdx.x == 0) total = 0;
  __syncthreads();
  atomicAdd(&total, 1);                             // finds: shared_race total
  if (threadIdx.x == 255) out[blockIdx.x] = total;  // finds: shared_race total
}

__global__ void histogram_without_atomics(const unsigned* in, unsigned* out, int n) {
  out[in[thread_id()] % 512]++;  // finds: global_race out
}

__global__ void every_block_writes_the_first_element(const int* in, int* out, int n) {
  if (threadIdx.x == 0) out[0] = blockIdx.x;  // finds: global_race out
}

__global__ void barrier_is_assumed_to_join_blocks(const int* in, int* out, int n) {
  out[thread_id()] = in[thread_id()];  // finds: global_race out
  __syncthreads();
  int other = out[(thread_id() + 256) % n];  // finds: global_race out
  if (other == 12345) __trap();
}

__global__ void sum_is_cleared_in_the_same_kernel(const int* in, int* out, int n) {
  if (thread_id() == 0) out[0] = 0;  // finds: global_race out
  __syncthreads();
  atomicAdd(out, in[thread_id()]);  // finds: global_race out
}

// launch: block=32
__global__ void last_block_without_a_fence(const int* in, int* out, int n) {
  if (threadIdx.x != 0) return;
  out[2 + blockIdx.x] = in[blockIdx.x];  // finds: global_race out
  if (atomicAdd(out, 1) == gridDim.x - 1) out[1] = out[2];  // finds: global_race out
}

// launch: grid=300 block=256
__global__ void race_between_distant_blocks(const int* in, int* out, int n) {
  if (thread_id() == 0 && out[7] == 1) __trap();  // finds: global_race out
  if (thread_id() == 299 * 256) out[7] = 1;       // finds: global_race out
}

__global__ void half_the_block_goes_round_a_barrier(const int* in, int* out, int n) {
  if (threadIdx.x < 128) {
    __syncthreads();  // finds: divergent_barrier
  }
  out[thread_id()] = 1;
}

__global__ void barrier_in_each_branch(const int* in, int* out, int n) {
  if (threadIdx.x < 64) __syncthreads();  // finds: divergent_barrier
  else __syncthreads();                   // finds: divergent_barrier
}

__global__ void barrier_in_a_loop_of_uneven_length(const int* in, int* out, int n) {
  int sum = 0;
  for (int k = threadIdx.x; k < 300; k += 256) {
    sum += in[k];
    __syncthreads();  // finds: divergent_barrier
  }
  out[thread_id()] = sum;
}

__global__ void full_mask_in_a_branch(const int* in, int* out, int n) {
  if (threadIdx.x % 32 < 20) out[thread_id()] = __shfl_down_sync(~0u, in[0], 1);  // finds: warp_mask
  __syncthreads();
}

__global__ void shuffle_from_lanes_that_left(const int* in, int* out, int n) {
  if (threadIdx.x >= 250) return;
  int sum = in[0] + __shfl_down_sync(~0u, in[0], 1);  // finds: warp_mask
  out[thread_id()] = sum;
}

__global__ void sum_starts_unset(const float* in, float* out, int n) {
  float sum;
  for (int k = 0; k < 4; k++) sum += in[k];  // finds: unset_variable
  out[thread_id()] = sum;
}

__global__ void flag_is_set_on_one_side_only(const int* in, int* out, int n) {
  int flag;
  if (in[thread_id()] > 0) flag = in[0];
  if (flag > 3) out[thread_id()] = 1;  // finds: unset_variable
}

__global__ void one_member_starts_unset(const float* in, float* out, int n) {
  float3 pull;
  pull.x = pull.y = 0;
  for (int k = 0; k < 4; k++) pull.z += in[k];  // finds: unset_variable pull
  if (thread_id() < 100) ((float3*)out)[thread_id()] = pull;
}

__global__ void partial_tile_is_read_whole(const float* in, float* out, int n) {
  __shared__ float tile[256];
  if (threadIdx.x < 255) tile[threadIdx.x] = in[thread_id()];
  __syncthreads();
  float sum = 0;
  for (int k = 0; k < 256; k++) sum += tile[k];  // finds: unset_memory tile
  out[thread_id()] = sum;
}

__global__ void unset_shared_memory_is_copied_out(const int* in, int* out, int n) {
  __shared__ unsigned char tile[256];
  if (threadIdx.x % 2) tile[threadIdx.x] = 1;
  __syncthreads();
  ((unsigned char*)out)[thread_id()] = tile[threadIdx.x];  // finds: unset_memory tile
}

__global__ void bins_are_never_cleared(const unsigned* in, unsigned* out, int n) {
  __shared__ unsigned bins[16];
  atomicAdd(&bins[in[thread_id()] % 16], 1);  // finds: unset_memory bins
}

// launch: grid=1 block=2
__global__ void heap_is_used_after_free(const int* in, int* out, int n) {
  int* p = (int*)malloc(8);
  free(p);
  *p = 1;  // finds: use_after_free
}

__global__ void assertion_fails(const int* in, int* out, int n) {
  assert(thread_id() != 1000);  // finds: assertion_failed
}

__device__ __noinline__ int descend(int k) {
  return k == 0 ? 0 : descend(k - 2) + 1;  // finds: stack_overflow
}

// launch: from=descend
__global__ void recursion_misses_its_end(const int* in, int* out, int n) {
  out[thread_id()] = descend(threadIdx.x % 4);
}

__global__ void outer_loop_never_ends(const int* in, int* out, int n) {
  for (unsigned round = 3; round >= 0; round--) {  // finds: endless_loop
    for (int k = 0; k < 50; k++) {
      out[thread_id()] += in[k];
    }
  }
}

// launch: grid=2 block=32
__global__ void lock_is_never_released(const int* in, int* out, int n) {
  while (atomicCAS(out, 0, 1) != 0) {}  // finds: endless_loop
}
