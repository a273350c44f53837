// Idioms that are right but look like faults. See correct_barriers.cu for how they are run.
#define INDICES int t = threadIdx.x, i = blockIdx.x * blockDim.x + t

__global__ void clamped_threads_write_the_same_value(const int* in, int* out, int n) {
  int i = min((int)(blockIdx.x * blockDim.x + threadIdx.x), 700);
  out[i] = in[i] + 1;
}

__global__ void every_thread_loads_the_same_shared_value(const int* in, int* out, int n) {
  INDICES;
  __shared__ int scale;
  scale = in[5];
  __syncthreads();
  out[i] = scale * t;
}

__global__ void halo_loaded_twice_by_overlapping_threads(const int* in, int* out, int n) {
  INDICES;
  __shared__ int s[258];
  for (int d = 0; d < 3; d++) s[t + d] = in[min(max(i + d - 1, 0), n - 1)];
  __syncthreads();
  out[i] = s[t] + s[t + 2];
}

__global__ void unset_value_loaded_and_then_not_chosen(const int* in, int* out, int n) {
  INDICES;
  __shared__ int s[256];
  if (t < 100) s[t] = in[i];
  __syncthreads();
  int maybe = s[t];
  out[i] = t < 100 ? maybe : -1;
}

__global__ void idle_threads_compute_on_unset_values(const int* in, int* out, int n) {
  INDICES;
  __shared__ float s[256];
  float mine, sum = 0;
  if (i < 900) mine = in[i];
  s[t] = t;
  __syncthreads();
  for (int j = 0; j < 256; j += 64) sum += fmaxf(s[j] - mine, 0.0f) * sqrtf(mine * mine);
  if (i < 900) out[i] = sum + 1;
}

__global__ void unset_lanes_take_part_in_a_shuffle(const int* in, int* out, int n) {
  INDICES;
  int value;
  if (t % 32 == 0) value = in[i] + 1;
  out[i] = __shfl_sync(~0u, value, 0);
}

__global__ void full_mask_after_some_lanes_returned(const int* in, int* out, int n) {
  INDICES;
  if (t >= 200) return;
  out[i] = __ballot_sync(~0u, in[i] % 2) + __shfl_sync(~0u, in[i], 0);
}

__global__ void syncwarp_reached_from_two_arms(const int* in, int* out, int n) {
  INDICES;
  __shared__ int s[256];
  if (t % 2) {
    s[t] = in[i];
    __syncwarp();
    out[i] = s[t - 1];
  } else {
    s[t] = -in[i];
    __syncwarp();
    out[i] = s[t + 1];
  }
}

__global__ void two_dimensional_array_walked_as_one(const int* in, int* out, int n) {
  INDICES;
  __shared__ int tile[16][16];
  int local[3][4];
  (&tile[0][0])[t] = in[i];
  for (int k = 0; k < 12; k++) ((int*)local)[k] = k * t;
  __syncthreads();
  out[i] = tile[t % 16][t / 16] + local[t % 3][t % 4];
}

struct Tile { int count; float x[64], y[64]; };
__device__ __noinline__ float total(const float* from, const float* to) {
  float sum = 0;
  while (from != to) sum += *from++;
  return sum;
}
__global__ void one_function_over_three_memory_spaces(const int* in, int* out, int n) {
  INDICES;
  __shared__ Tile tile;
  float mine[4] = {1, 2, 3, (float)t};
  if (t < 64) tile.x[t] = t, tile.y[t] = -2 * t;
  ((float*)out)[i] = t;
  __syncthreads();
  out[i] = total(tile.y, tile.y + 8) + total(mine, mine + 4) + total((float*)out + i, (float*)out + i + 1);
}

__global__ void pointers_kept_in_memory(const int* in, int* out, int n) {
  INDICES;
  __shared__ const int* rows[4];
  int a[2] = {t, 1}, b[2] = {2, i};
  int* both[2] = {a, b};
  if (t < 4) rows[t] = in + 256 * t;
  __syncthreads();
  out[i] = rows[t % 4][t] + both[t % 2][t / 2 % 2];
}

__global__ void local_arrays_in_scopes_that_do_not_overlap(const int* in, int* out, int n) {
  INDICES;
  int sum = 0;
  if (t % 2) {
    int small[2] = {1, t};
    sum += small[in[i] / 2 % 2];
  }
  {
    int large[20];
    for (int k = 0; k < 20; k++) large[k] = k + t;
    sum += large[in[i] % 20];
  }
  out[i] = sum;
}

__global__ void local_array_indexed_from_its_middle(const int* in, int* out, int n) {
  INDICES;
  int before[3] = {7, 8, 9}, window[5], after[3] = {4, 5, 6};
  int* centre = window + 2;
  for (int d = -2; d <= 2; d++) centre[d] = in[i] + d;
  int sum = before[t % 3] + after[t % 3];
  for (int* p = window + 5; p != window;) sum += *--p;
  for (int k = 1; k <= 5; k++) sum += window[k - 1];
  out[i] = sum;
}

__global__ void word_assembled_from_partly_unset_bytes(const int* in, int* out, int n) {
  INDICES;
  __shared__ unsigned words[256];
  ((unsigned char*)&words[t])[1] = in[i];
  __syncthreads();
  out[i] = (words[255 - t] >> 8) & 0xff;
}

__device__ unsigned arrived;
__global__ void blocks_wait_for_the_one_before(const int* in, int* out, int n) {
  INDICES;
  __shared__ unsigned turn;
  if (t == 0) {
    turn = atomicAdd(&arrived, 1);
    while (atomicAdd(out, 0) != turn) {}
    __threadfence();
  }
  __syncthreads();
  volatile int* chain = out + 1;
  if (t < 8) chain[t] = chain[t] * 3 + turn + t;
  __threadfence();
  __syncthreads();
  if (t == 0) atomicAdd(out, 1);
}

__global__ void one_warp_waits_for_a_flag_from_another(const int* in, int* out, int n) {
  INDICES;
  __shared__ volatile int ready, message;
  if (t == 0) ready = 0;
  __syncthreads();
  if (t == 200) {
    message = in[i];
    __threadfence_block();
    ready = 1;
  }
  if (t == 3) {
    while (!ready) {}
    __threadfence_block();
    out[i] = message;
  }
}

__global__ void rows_of_different_length_in_nested_loops(const int* in, int* out, int n) {
  INDICES;
  int found = -1;
  for (int row = 0; row < t % 5; row++)
    for (int column = row; column < 6; column++)
      if (in[row * 6 + column] == t % 23) {
        found = column;
        goto done;
      }
done:
  __syncthreads();
  out[i] = found + __shfl_xor_sync(~0u, found, 1);
}
