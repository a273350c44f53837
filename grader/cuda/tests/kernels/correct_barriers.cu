// Correct uses of shared memory and barriers. Every kernel runs as 4 blocks of 256 threads over `in[i] = i`,
// with `out` zeroed, and must raise nothing.
#define INDICES int t = threadIdx.x, i = blockIdx.x * blockDim.x + t

__global__ void interleaved_reduction(const int* in, int* out, int n) {
  INDICES;
  __shared__ int s[256];
  s[t] = i < n - 7 ? in[i] : 0;
  for (int d = 1; d < blockDim.x; d *= 2) {
    __syncthreads();
    if (t % (2 * d) == 0) s[t] += s[t + d];
  }
  if (t == 0) out[blockIdx.x] = s[0];
}

__global__ void double_buffered_scan(const int* in, int* out, int n) {
  INDICES;
  __shared__ int s[2][256];
  int now = 0;
  s[now][t] = in[i];
  __syncthreads();
  for (int d = 1; d < 256; d <<= 1, now ^= 1) {
    s[now ^ 1][t] = s[now][t] + (t >= d ? s[now][t - d] : 0);
    __syncthreads();
  }
  out[i] = s[now][t];
}

__global__ void work_efficient_scan(const int* in, int* out, int n) {
  INDICES;
  extern __shared__ int dynamic[];
  dynamic[t] = in[i];
  int stride = 1;
  for (int d = 128; d > 0; d >>= 1, stride *= 2) {
    __syncthreads();
    if (t < d) dynamic[stride * (2 * t + 2) - 1] += dynamic[stride * (2 * t + 1) - 1];
  }
  if (t == 0) dynamic[255] = 0;
  for (int d = 1; d < 256; d *= 2) {
    stride >>= 1;
    __syncthreads();
    if (t < d) {
      int a = stride * (2 * t + 1) - 1, b = stride * (2 * t + 2) - 1, left = dynamic[a];
      dynamic[a] = dynamic[b];
      dynamic[b] += left;
    }
  }
  __syncthreads();
  out[i] = dynamic[t];
}

__global__ void bitonic_sort(const int* in, int* out, int n) {
  INDICES;
  __shared__ unsigned s[256];
  s[t] = in[i] * 2654435761u;
  __syncthreads();
  for (int size = 2; size <= 256; size *= 2)
    for (int d = size / 2; d > 0; d /= 2) {
      int other = t ^ d;
      if (other > t && (s[t] > s[other]) == ((t & size) == 0)) std::swap(s[t], s[other]);
      __syncthreads();
    }
  if (t > 0) assert(s[t - 1] <= s[t]);
  out[i] = s[t];
}

__global__ void tiled_matrix_product(const int* in, int* out, int n) {
  __shared__ int a[16][16], b[16][17];
  int x = threadIdx.x % 16, y = threadIdx.x / 16, row = blockIdx.x / 2 * 16 + y, column = blockIdx.x % 2 * 16 + x;
  int sum = 0;
  for (int tile = 0; tile < 32; tile += 16) {
    a[y][x] = in[row * 32 + tile + x];
    b[y][x] = in[(tile + y) * 32 + column];
    __syncthreads();
    for (int k = 0; k < 16; k++) sum += a[y][k] * b[k][x];
    __syncthreads();
  }
  out[row * 32 + column] = sum;
}

__global__ void stencil_with_halo(const int* in, int* out, int n) {
  INDICES;
  __shared__ int s[256 + 4];
  s[t + 2] = in[i];
  if (t < 2) {
    s[t] = in[max(i - 2, 0)];
    s[t + 258] = in[min(i + 256, n - 1)];
  }
  __syncthreads();
  out[i] = s[t] + s[t + 1] + s[t + 2] + s[t + 3] + s[t + 4];
}

__global__ void neighbouring_bytes(const int* in, int* out, int n) {
  INDICES;
  __shared__ __align__(4) unsigned char bytes[256];
  bytes[t] = in[i] * 7;
  __syncthreads();
  out[i] = reinterpret_cast<unsigned*>(bytes)[t % 64];
}

__global__ void barrier_in_a_uniform_branch(const int* in, int* out, int n) {
  INDICES;
  __shared__ int s[256];
  if (blockIdx.x % 2) {
    s[t] = in[i];
    __syncthreads();
    out[i] = s[255 - t];
  } else {
    s[255 - t] = -in[i];
    __syncthreads();
    out[i] = s[t];
  }
}

__device__ __noinline__ int block_sum(int value) {
  __shared__ int partial[8];
  for (int d = 16; d > 0; d /= 2) value += __shfl_down_sync(~0u, value, d);
  __syncthreads();
  if (threadIdx.x % 32 == 0) partial[threadIdx.x / 32] = value;
  __syncthreads();
  int sum = 0;
  for (int warp = 0; warp < 8; warp++) sum += partial[warp];
  return sum;
}

__global__ void barriers_in_a_function_called_twice(const int* in, int* out, int n) {
  INDICES;
  out[i] = block_sum(in[i]) - block_sum(t);
}

__global__ void loop_until_all_agree(const int* in, int* out, int n) {
  INDICES;
  int value = in[i], rounds = 0;
  while (__syncthreads_or(value > 1)) value /= 3, rounds++;
  out[i] = rounds * 1000 + __syncthreads_count(value == 1) + __syncthreads_and(value < 2);
}

__global__ void flag_that_many_threads_raise(const int* in, int* out, int n) {
  INDICES;
  __shared__ int found;
  if (t == 0) found = 0;
  __syncthreads();
  if (in[i] % 100 == 99) found = 1;
  __syncthreads();
  out[i] = found + 1;
}

__global__ void partial_tile_read_only_where_filled(const int* in, int* out, int n) {
  INDICES;
  __shared__ int s[256];
  int sum = 0;
  for (int start = 0; start < 300; start += 256) {
    if (start + t < 300) s[t] = in[start + t];
    __syncthreads();
    for (int j = 0; j < min(256, 300 - start); j += 16) sum += s[j];
    __syncthreads();
  }
  out[i] = sum + t;
}

__global__ void part_of_a_warp_returns_before_the_barrier(const int* in, int* out, int n) {
  INDICES;
  __shared__ int s[256];
  if (t >= 77) return;
  s[t] = in[i];
  __syncthreads();
  out[i] = s[76 - t];
}

__global__ void uneven_loops_before_a_barrier(const int* in, int* out, int n) {
  INDICES;
  __shared__ int s[256];
  int steps = 0;
  for (int x = in[i] + 1; x != 1; steps++) {
    if (steps > 40) break;
    if (x % 2) { x = 3 * x + 1; continue; }
    x /= 2;
  }
  s[t] = steps;
  __syncthreads();
  out[i] = s[(t + 33) % 256];
}

__global__ void dynamic_memory_cut_into_arrays(const int* in, int* out, int n) {
  INDICES;
  extern __shared__ __align__(16) unsigned char pool[];
  double* wide = reinterpret_cast<double*>(pool);
  short* narrow = reinterpret_cast<short*>(wide + blockDim.x);
  wide[t] = in[i] * 0.5;
  narrow[t] = -t;
  __syncthreads();
  out[i] = wide[255 - t] * 4 + narrow[t ^ 1];
}

__global__ void pointers_to_two_arrays_swapped(const int* in, int* out, int n) {
  INDICES;
  __shared__ int first[256], second[256];
  int *from = first, *to = second;
  from[t] = in[i];
  for (int round = 0; round < 5; round++) {
    __syncthreads();
    to[t] = from[(t + 1) % 256] + from[t];
    int* was = from;
    from = to;
    to = was;
  }
  out[i] = from[t];
}

__global__ void global_memory_exchanged_within_a_block(const int* in, int* out, int n) {
  INDICES;
  out[i] = in[i] * 2;
  __syncthreads();
  int neighbour = out[i - t + (t + 50) % 256];
  __syncthreads();
  out[i] = neighbour;
}

__global__ void vector_copied_with_an_unset_field(const int* in, int* out, int n) {
  INDICES;
  __shared__ float4 s[256];
  float4 body;
  body.x = in[i], body.y = t, body.z = 1;
  s[t] = body;
  __syncthreads();
  float4 other = s[255 - t];
  out[i] = other.x + other.y + other.z;
}
