// One fault a kernel. Each runs as 4 blocks of 256 threads over `in[i] = i`, with `out` zeroed and 4 KiB of
// dynamic shared memory. A comment `finds KIND` marks each line on which the finding is right.
#define INDICES int t = threadIdx.x, i = blockIdx.x * blockDim.x + t

__global__ void guard_with_less_or_equal(const int* in, int* out, int n) {
  INDICES;
  if (i + 1 <= n) out[i + 1] = in[i];  // finds out_of_bounds
}

__global__ void left_neighbour_of_the_first(const int* in, int* out, int n) {
  INDICES;
  out[i] = in[i] - in[i - 1];  // finds out_of_bounds
}

__global__ void index_that_wraps_as_unsigned(const int* in, int* out, int n) {
  unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i] = in[max(i - 1, 0u)];  // finds out_of_bounds
}

__global__ void null_pointer(const int* in, int* out, int n) {
  int* nowhere = n > 0 ? nullptr : out;
  nowhere[threadIdx.x] = 1;  // finds out_of_bounds
}

__global__ void overrun_into_the_next_shared_array(const int* in, int* out, int n) {
  INDICES;
  __shared__ int first[256], second[256];
  first[t] = second[t] = in[i];
  __syncthreads();
  out[i] = first[t + 1] + second[t];  // finds out_of_bounds
}

__global__ void dynamic_shared_memory_too_small(const int* in, int* out, int n) {
  INDICES;
  extern __shared__ double wide[];
  wide[t * 3] = in[i];  // finds out_of_bounds
  out[i] = wide[t * 3];  // finds out_of_bounds
}

__global__ void local_array_read_past_its_end(const int* in, int* out, int n) {
  INDICES;
  int window[3], sum = 0;
  for (int k = 0; k < 3; k++) window[k] = in[i] + k;
  for (int k = 0; k <= 3; k++) sum += window[k];  // finds out_of_bounds
  out[i] = sum;
}

__global__ void local_array_written_into_its_neighbour(const int* in, int* out, int n) {
  INDICES;
  int a[4] = {}, b[4] = {}, c[4] = {};
  b[t % 5] = in[i];  // finds out_of_bounds
  out[i] = a[t % 4] + b[t % 4] + c[t % 4];
}

__constant__ int taps[9] = {1, 2, 1, 2, 4, 2, 1, 2, 1};
__global__ void constant_array_read_past_its_end(const int* in, int* out, int n) {
  INDICES;
  out[i] = taps[t % 10];  // finds out_of_bounds
}

__device__ int pixel(const int* image, int x, int y) {
  return image[y * 32 + x];  // finds out_of_bounds
}
__global__ void overrun_inside_a_helper(const int* in, int* out, int n) {
  INDICES;
  out[i] = pixel(in, i % 32, i / 32 + 1);
}

__global__ void atomic_past_the_last_bin(const int* in, int* out, int n) {
  INDICES;
  atomicAdd(&out[in[i] + 1], 1);  // finds out_of_bounds
}

__global__ void word_at_an_odd_byte(const int* in, int* out, int n) {
  INDICES;
  out[i] = *(const int*)((const char*)in + t);  // finds misaligned
}

__global__ void doubles_after_an_odd_count_of_ints(const int* in, int* out, int n) {
  INDICES;
  extern __shared__ int words[];
  double* after = (double*)(words + 3);
  after[t] = in[i];  // finds misaligned
}

__global__ void tile_overwritten_while_it_is_read(const int* in, int* out, int n) {
  INDICES;
  __shared__ int s[256];
  int sum = 0;
  for (int start = 0; start < 512; start += 256) {
    s[t] = in[start + t];  // finds shared_race
    __syncthreads();
    for (int j = 0; j < 256; j += 37) sum += s[j];  // finds shared_race
  }
  out[i] = sum;
}

__global__ void scan_in_place(const int* in, int* out, int n) {
  INDICES;
  __shared__ int s[256];
  s[t] = in[i];
  for (int d = 1; d < 256; d *= 2) {
    __syncthreads();
    if (t >= d) s[t] += s[t - d];  // finds shared_race
  }
  out[i] = s[t];
}

__global__ void warp_assumed_to_run_in_lockstep(const int* in, int* out, int n) {
  INDICES;
  __shared__ int s[256];
  s[t] = in[i];  // finds shared_race
  out[i] = s[t ^ 1];  // finds shared_race
}

__global__ void shared_sum_without_an_atomic(const int* in, int* out, int n) {
  INDICES;
  __shared__ int sum;
  if (t == 0) sum = 0;
  __syncthreads();
  sum += in[i];  // finds shared_race
  __syncthreads();
  out[i] = sum;
}

__global__ void bins_cleared_with_no_barrier(const int* in, int* out, int n) {
  INDICES;
  __shared__ int bins[16];
  if (t < 16) bins[t] = 0;  // finds shared_race
  atomicAdd(&bins[in[i] % 16], 1);  // finds shared_race
  __syncthreads();
  out[i] = bins[t % 16];
}

__global__ void syncwarp_where_the_block_must_wait(const int* in, int* out, int n) {
  INDICES;
  __shared__ int s[256];
  s[t] = in[i];  // finds shared_race
  __syncwarp();
  out[i] = s[t / 2];  // finds shared_race
}

__global__ void global_sum_without_an_atomic(const int* in, int* out, int n) {
  INDICES;
  if (t == 0) out[0] += in[i];  // finds global_race
}

__global__ void block_index_forgotten(const int* in, int* out, int n) {
  INDICES;
  out[t] = in[i];  // finds global_race
}

__global__ void block_barrier_taken_for_a_grid_barrier(const int* in, int* out, int n) {
  INDICES;
  if (t < 128) out[i] = in[i];  // finds global_race
  __syncthreads();
  if (t >= 128) out[i] = out[(i + 128) % n];  // finds global_race
}

__global__ void sum_cleared_by_one_block(const int* in, int* out, int n) {
  INDICES;
  if (i == 0) out[0] = 0;  // finds global_race
  __syncthreads();
  atomicAdd(out, in[i]);  // finds global_race
}

__global__ void barrier_inside_the_guard_of_a_reduction(const int* in, int* out, int n) {
  INDICES;
  __shared__ int s[256];
  s[t] = in[i];
  __syncthreads();
  if (t < 128) {
    s[t] += s[t + 128];
    __syncthreads();  // finds divergent_barrier
  }
  __syncthreads();  // finds divergent_barrier
  out[i] = s[0];
}

__global__ void a_barrier_in_each_arm(const int* in, int* out, int n) {
  INDICES;
  if (t < 100) {
    out[i] = 1;
    __syncthreads();  // finds divergent_barrier
  } else {
    __syncthreads();  // finds divergent_barrier
    out[i] = 2;
  }
}

__global__ void barrier_in_a_loop_of_uneven_length(const int* in, int* out, int n) {
  INDICES;
  for (int k = t; k < 300; k += 256) {
    out[i] += in[k];
    __syncthreads();  // finds divergent_barrier
  }
  __syncthreads();  // finds divergent_barrier
}

__global__ void lane_missing_from_its_own_mask(const int* in, int* out, int n) {
  INDICES;
  out[i] = __shfl_sync(0xffff, in[i], 0);  // finds warp_mask
}

__global__ void shared_sum_never_cleared(const int* in, int* out, int n) {
  INDICES;
  __shared__ int s[256];
  s[t] += in[i];  // finds unset_memory
  out[i] = s[t];  // finds unset_memory
}

__global__ void last_tile_read_beyond_its_fill(const int* in, int* out, int n) {
  INDICES;
  __shared__ int s[256];
  if (t < 200) s[t] = in[i];
  __syncthreads();
  int sum = 0;
  for (int j = 0; j < 256; j += 5) sum += s[j];  // finds unset_memory
  out[i] = sum;
}

__global__ void local_counts_never_cleared(const int* in, int* out, int n) {
  INDICES;
  int counts[8];
  counts[in[i] % 8]++;  // finds unset_memory unset_variable
  out[i] = counts[t % 8];  // finds unset_memory unset_variable
}

__global__ void sum_never_started(const int* in, int* out, int n) {
  INDICES;
  float sum;  // finds unset_variable
  for (int k = 0; k < n; k += 256) sum += in[k];  // finds unset_variable
  out[i] = sum;  // finds unset_variable
}

__global__ void variable_set_on_one_path(const int* in, int* out, int n) {
  INDICES;
  int best;  // finds unset_variable
  if (in[i] % 2) best = t;
  if (best > 3) out[i] = 1;  // finds unset_variable
}

__global__ void heap_block_used_after_free(const int* in, int* out, int n) {
  if (threadIdx.x + blockIdx.x > 0) return;
  int* block = (int*)malloc(16);
  block[0] = 1;
  free(block);
  out[0] = block[0];  // finds use_after_free
}

__global__ void stride_that_never_reaches_zero(const int* in, int* out, int n) {
  INDICES;
  for (int d = 128; d >= 0; d /= 2)  // finds endless_loop
    out[i] += d;  // finds endless_loop
}

__global__ void lock_never_released(const int* in, int* out, int n) {
  if (threadIdx.x == 0)
    while (atomicCAS(out, 0, 1) != 0) {}  // finds endless_loop
}

__global__ void failed_assert(const int* in, int* out, int n) {
  INDICES;
  assert(in[i] != 777);  // finds assertion_failed
}

__global__ void trap(const int* in, int* out, int n) {
  if (threadIdx.x == 9) __trap();  // finds trap
}

__device__ int depth(int k) { return k == -1 ? 0 : 1 + depth(k + 1); }  // finds stack_overflow
__global__ void recursion_with_no_end(const int* in, int* out, int n) {
  out[threadIdx.x] = depth(n);
}

__global__ void bytes_written_by_updating_their_word(const int* in, int* out, int n) {
  INDICES;
  out[i / 4] |= (in[i] & 0xff) << 8 * (i % 4);  // finds global_race
}

__global__ void race_that_only_the_last_block_has(const int* in, int* out, int n) {
  INDICES;
  __shared__ int s[256];
  s[t] = in[i];  // finds shared_race
  if (blockIdx.x < 3) __syncthreads();
  out[i] = s[(t + 32) % 256];  // finds shared_race
}

__global__ void result_read_while_the_next_round_clears_it(const int* in, int* out, int n) {
  INDICES;
  __shared__ int sum;
  for (int round = 0; round < 2; round++) {
    if (t == 0) sum = 0;  // finds shared_race
    __syncthreads();
    atomicAdd(&sum, in[i]);
    __syncthreads();
    out[i] += sum;  // finds shared_race
  }
}

__global__ void wide_store_over_a_neighbours_word(const int* in, int* out, int n) {
  INDICES;
  if (i == 0) *(int4*)out = make_int4(1, 2, 3, 4);  // finds global_race
  if (i == 600) out[3] = in[i];  // finds global_race
}

__global__ void last_warp_unrolled_with_volatile_alone(const int* in, int* out, int n) {
  INDICES;
  __shared__ volatile int s[256];
  s[t] = in[i];
  __syncthreads();
  if (t < 32) {
    s[t] += s[t + 32];  // finds shared_race
    s[t] += s[t + 16];  // finds shared_race
  }
  if (t == 0) out[i] = s[0];
}

__global__ void vector_that_straddles_the_end(const int* in, int* out, int n) {
  INDICES;
  __shared__ __align__(16) int s[254];
  if (t < 64) ((int4*)s)[t] = ((const int4*)in)[t];  // finds out_of_bounds
}

__global__ void index_so_large_that_it_lands_in_another_buffer(const int* in, int* out, int n) {
  INDICES;
  out[i] = in[(long long)i * n * n * n];  // finds out_of_bounds
}

__global__ void shared_index_below_zero(const int* in, int* out, int n) {
  INDICES;
  __shared__ int first[256], second[256];
  first[t] = second[t] = in[i];
  __syncthreads();
  out[i] = first[t] + second[t - 1];  // finds out_of_bounds
}

__global__ void threads_that_returned_left_their_slots_unset(const int* in, int* out, int n) {
  INDICES;
  __shared__ int s[256];
  if (i >= 1000) return;
  s[t] = in[i];
  __syncthreads();
  out[i] = s[255 - t];  // finds unset_memory
}

__global__ void bins_never_cleared(const int* in, int* out, int n) {
  INDICES;
  __shared__ int bins[16];
  atomicAdd(&bins[in[i] % 16], 1);  // finds unset_memory
  __syncthreads();
  if (t < 16) atomicAdd(&out[t], bins[t]);  // finds unset_memory
}

__global__ void one_field_of_a_vector_never_started(const int* in, int* out, int n) {
  INDICES;
  float3 sum;  // finds unset_variable unset_memory
  sum.x = sum.y = 0;
  for (int k = 0; k < 3; k++) sum.z += in[k];  // finds unset_variable unset_memory
  out[i] = sum.x + sum.z;  // finds unset_variable unset_memory
}

__global__ void continue_that_skips_the_barrier(const int* in, int* out, int n) {
  INDICES;
  for (int round = 0; round < 4; round++) {
    if (t % 8 == round) continue;
    out[i] += round;
    __syncthreads();  // finds divergent_barrier
  }
  out[i] += in[i];
}

__global__ void full_mask_inside_a_branch(const int* in, int* out, int n) {
  INDICES;
  int value = in[i];
  if (t % 32 < 16) value += __shfl_down_sync(~0u, value, 16);  // finds warp_mask
  __syncthreads();  // finds divergent_barrier
  out[i] = value;
}

__global__ void barrier_skipped_by_threads_that_go_on_working(const int* in, int* out, int n) {
  INDICES;
  if (t % 2) __syncthreads();  // finds divergent_barrier
  out[i] = in[i];
}

__global__ void barrier_skipped_by_warps_that_go_on_working(const int* in, int* out, int n) {
  INDICES;
  if (t < 64) __syncthreads();  // finds divergent_barrier
  out[i] = in[i];
}

__device__ int* filled_with(int value) {
  int four[4] = {value, value, value, value};
  int* start = four;
  return start;
}

__global__ void array_of_a_function_that_returned(const int* in, int* out, int n) {
  INDICES;
  out[i] = filled_with(t)[in[i] % 4];  // finds use_after_free
}

__global__ void maximum_without_an_atomic(const int* in, int* out, int n) {
  INDICES;
  if (in[i] > out[0]) out[0] = in[i];  // finds global_race
}

__global__ void fence_taken_for_a_barrier(const int* in, int* out, int n) {
  INDICES;
  __shared__ int s[256];
  s[t] = in[i];  // finds shared_race
  __threadfence_block();
  out[i] = s[255 - t];  // finds shared_race
}

__global__ void private_value_declared_shared(const int* in, int* out, int n) {
  INDICES;
  __shared__ int mine;
  mine = in[i];  // finds shared_race
  __syncthreads();
  out[i] = mine;
}
