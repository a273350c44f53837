// The patterns that a course teaches. Both buffers hold n = 4096 elements, and the output starts as zeros.

__device__ int thread_id() { return blockIdx.x * blockDim.x + threadIdx.x; }

__global__ void saxpy(const float* in, float* out, int n) {
  int i = thread_id();
  if (i < n - 7) out[i] = 2.5f * in[i] + in[i + 7];
}

// launch: grid=3 block=50
__global__ void grid_stride(const double* in, double* out, int n) {
  for (int i = thread_id(); i < n; i += gridDim.x * blockDim.x) out[i] = in[i] / (i + 1);
}

// launch: grid=2x2x2 block=8x4x16
__global__ void three_dimensions(const int* in, int* out, int n) {
  int x = blockIdx.x * 8 + threadIdx.x, y = blockIdx.y * 4 + threadIdx.y, z = blockIdx.z * 16 + threadIdx.z;
  int i = (z * 8 + y) * 16 + x;
  out[i] = in[i] + __shfl_xor_sync(~0u, x * 10000 + y * 100 + z, 9);
}

// launch: grid=4x4 block=16x16
__global__ void tiled_matrix_product(const float* in, float* out, int n) {
  __shared__ float a[16][16], b[16][16];
  int tx = threadIdx.x, ty = threadIdx.y, column = blockIdx.x * 16 + tx, row = blockIdx.y * 16 + ty;
  float sum = 0;
  for (int start = 0; start < 64; start += 16) {
    a[ty][tx] = in[row * 64 + start + tx];
    b[ty][tx] = in[(start + ty) * 64 + column];
    __syncthreads();
    for (int k = 0; k < 16; k++) sum = fmaf(a[ty][k], b[k][tx], sum);
    __syncthreads();
  }
  out[row * 64 + column] = sum;
}

// launch: grid=4x4 block=16x16
__global__ void product_summed_in_global_memory(const int* in, int* out, int n) {
  int column = blockIdx.x * 16 + threadIdx.x, row = blockIdx.y * 16 + threadIdx.y;
  for (int k = 0; k < 64; k++) out[row * 64 + column] += in[row * 64 + k] * in[k * 64 + column];
}

// launch: grid=2x2 block=32x8
__global__ void transpose(const int* in, int* out, int n) {
  __shared__ int tile[32][33];
  int x = threadIdx.x, left = blockIdx.x * 32, top = blockIdx.y * 32;
  for (int r = threadIdx.y; r < 32; r += 8) tile[r][x] = in[(top + r) * 64 + left + x];
  __syncthreads();
  for (int r = threadIdx.y; r < 32; r += 8) out[(left + r) * 64 + top + x] = tile[x][r];
}

__constant__ float weights[5] = {0.0625f, 0.25f, 0.375f, 0.25f, 0.0625f};

__global__ void stencil_with_halo(const float* in, float* out, int n) {
  __shared__ float tile[256 + 4];
  int t = threadIdx.x, i = thread_id();
  tile[t + 2] = in[i];
  if (t < 2) {
    tile[t] = in[max(i - 2, 0)];
    tile[t + 258] = in[min(i + 256, n - 1)];
  }
  __syncthreads();
  float sum = 0;
  for (int k = 0; k < 5; k++) sum += weights[k] * tile[t + k];
  out[i] = sum;
}

// launch: grid=8x8 block=16x16
__global__ void sobel_on_bytes(const unsigned* in, unsigned* out, int n) {
  const int width = 125, height = 123;
  int x = blockIdx.x * 16 + threadIdx.x, y = blockIdx.y * 16 + threadIdx.y;
  if (x >= width || y >= height) return;
  auto at = [&](int dx, int dy) {
    int row = min(max(y + dy, 0), height - 1), column = min(max(x + dx, 0), width - 1);
    return ((const unsigned char*)in)[row * width + column] / 4;
  };
  int gx = at(1, -1) + 2 * at(1, 0) + at(1, 1) - at(-1, -1) - 2 * at(-1, 0) - at(-1, 1);
  int gy = at(-1, 1) + 2 * at(0, 1) + at(1, 1) - at(-1, -1) - 2 * at(0, -1) - at(1, -1);
  ((unsigned char*)out)[y * width + x] = fminf(255.0f, roundf(sqrtf(gx * gx + gy * gy)));
}

// launch: grid=3 block=64
__global__ void forces_with_a_partial_tile(const float* in, float* out, int n) {
  const int bodies = 150;
  __shared__ float4 tile[64];
  const float4* body = (const float4*)in;
  int i = thread_id();
  float4 me, pull;
  if (i < bodies) me = body[i];
  pull.x = pull.y = pull.z = 0;
  for (int start = 0; start < bodies; start += 64) {
    if (start + threadIdx.x < bodies) tile[threadIdx.x] = body[start + threadIdx.x];
    __syncthreads();
    for (int j = 0; j < min(64, bodies - start); j++) {
      float dx = tile[j].x - me.x, dy = tile[j].y - me.y, dz = tile[j].z - me.z;
      float square = dx * dx + dy * dy + dz * dz + 0.01f, scale = tile[j].w / (square * sqrtf(square));
      pull.x += dx * scale, pull.y += dy * scale, pull.z += dz * scale;
    }
    __syncthreads();
  }
  if (i < bodies) ((float3*)out)[i] = make_float3(pull.x, pull.y, pull.z);
}

// launch: shared=2048
__global__ void reduction_in_dynamic_memory(const double* in, double* out, int n) {
  extern __shared__ double partial[];
  partial[threadIdx.x] = in[thread_id()];
  for (int stride = blockDim.x / 2; stride > 0; stride /= 2) {
    __syncthreads();
    if (threadIdx.x < stride) partial[threadIdx.x] += partial[threadIdx.x + stride];
  }
  if (threadIdx.x == 0) out[blockIdx.x] = partial[0];
}

// launch: grid=1 block=1024 shared=100000
__global__ void two_arrays_in_large_dynamic_memory(const int* in, int* out, int n) {
  extern __shared__ char pool[];
  __shared__ int offset;
  int* words = (int*)pool;
  short* halves = (short*)(pool + 90000);
  if (threadIdx.x == 0) offset = in[5];
  words[threadIdx.x * 20] = in[threadIdx.x];
  halves[threadIdx.x] = in[threadIdx.x + 1024];
  __syncthreads();
  out[threadIdx.x] = words[(1023 - threadIdx.x) * 20] * halves[threadIdx.x ^ 1] + offset;
}

__global__ void double_buffered_scan(const int* in, int* out, int n) {
  __shared__ int buffers[2][256];
  int t = threadIdx.x, *from = buffers[0], *to = buffers[1];
  from[t] = in[thread_id()];
  for (int step = 1; step < 256; step *= 2) {
    __syncthreads();
    to[t] = from[t] + (t >= step ? from[t - step] : 0);
    int* swap = from;
    from = to, to = swap;
  }
  out[thread_id()] = from[t];
}

// launch: block=128
__global__ void work_efficient_scan(const int* in, int* out, int n) {
  __shared__ int s[256];
  int t = threadIdx.x, stride = 1;
  s[t] = in[blockIdx.x * 256 + t], s[t + 128] = in[blockIdx.x * 256 + t + 128];
  for (int active = 128; active > 0; active /= 2, stride *= 2) {
    __syncthreads();
    if (t < active) s[stride * (2 * t + 2) - 1] += s[stride * (2 * t + 1) - 1];
  }
  if (t == 0) s[255] = 0;
  for (int active = 1; active < 256; active *= 2) {
    stride /= 2;
    __syncthreads();
    if (t < active) {
      int left = stride * (2 * t + 1) - 1, right = left + stride, carried = s[left];
      s[left] = s[right], s[right] += carried;
    }
  }
  __syncthreads();
  out[blockIdx.x * 256 + t] = s[t], out[blockIdx.x * 256 + t + 128] = s[t + 128];
}

__global__ void bitonic_sort(const int* in, int* out, int n) {
  __shared__ int s[256];
  int t = threadIdx.x;
  s[t] = in[thread_id()];
  for (int size = 2; size <= 256; size *= 2)
    for (int gap = size / 2; gap > 0; gap /= 2) {
      __syncthreads();
      int other = t ^ gap;
      if (other > t && (s[t] > s[other]) == ((t & size) == 0)) {
        int kept = s[t];
        s[t] = s[other], s[other] = kept;
      }
    }
  __syncthreads();
  out[thread_id()] = s[t];
}

// launch: grid=2 block=64
__global__ void sort_until_no_thread_swaps(const int* in, int* out, int n) {
  int t = threadIdx.x, *s = out + blockIdx.x * 128;
  s[t] = in[thread_id()], s[t + 64] = in[thread_id() + 500];
  for (int phase = 0, calm = 0; calm < 2; phase ^= 1) {
    __syncthreads();
    int left = 2 * t + phase, kept = s[left];
    bool swap = left < 127 && kept > s[left + 1];
    if (swap) s[left] = s[left + 1], s[left + 1] = kept;
    calm = __syncthreads_or(swap) ? 0 : calm + 1;
  }
}

__global__ void histogram(const unsigned* in, unsigned* out, int n) {
  __shared__ unsigned bins[64];
  if (threadIdx.x < 64) bins[threadIdx.x] = 0;
  __syncthreads();
  atomicAdd(&bins[in[thread_id()] % 64], 1);
  __syncthreads();
  if (threadIdx.x < 64) atomicAdd(&out[threadIdx.x], bins[threadIdx.x]);
}

// launch: grid=4x4 block=16x16
__global__ void mandelbrot(const int* in, int* out, int n) {
  int x = blockIdx.x * 16 + threadIdx.x, y = blockIdx.y * 16 + threadIdx.y, steps = 0;
  double re = 0, im = 0;
  while (steps < 100 && re * re + im * im < 4) {
    double next = re * re - im * im + (x - 48) / 24.0;
    im = 2 * re * im + (y - 32) / 24.0, re = next;
    steps++;
  }
  out[y * 64 + x] = steps;
}

// launch: grid=1 block=32x32
__global__ void game_of_life(const unsigned* in, unsigned* out, int n) {
  __shared__ bool alive[32][32];
  int x = threadIdx.x, y = threadIdx.y;
  alive[y][x] = in[y * 32 + x] % 3 == 0;
  for (int generation = 0; generation < 5; generation++) {
    __syncthreads();
    int around = -alive[y][x];
    for (int k = 0; k < 9; k++) around += alive[(y + 31 + k / 3) % 32][(x + 31 + k % 3) % 32];
    __syncthreads();
    alive[y][x] = around == 3 || (around == 2 && alive[y][x]);
  }
  out[y * 32 + x] = alive[y][x];
}

__global__ void monte_carlo(const unsigned* in, unsigned* out, int n) {
  unsigned long long state = in[thread_id()];
  auto uniform = [&] { return ((state = state * 6364136223846793005ull + 1) >> 40) / 16777216.0f; };
  for (int trial = 0; trial < 20; trial++) {
    float x = uniform(), y = uniform();
    if (x * x + y * y < 1) atomicAdd(out + trial, 1);
  }
}

__global__ void sparse_rows(const unsigned* in, unsigned* out, int n) {
  unsigned row = thread_id(), sum = 0;
  for (unsigned k = 0; k < in[row] % 9; k++) sum += in[in[(row + k) % n] % n] >> k;
  out[row] = sum;
}

__global__ void compensated_sum(const float* in, float* out, int n) {
  float sum = 0, lost = 0;
  for (int k = 0; k < 40; k++) {
    float term = in[(thread_id() + k * 97) % n] - lost, next = sum + term;
    lost = (next - sum) - term, sum = next;
  }
  out[thread_id()] = thread_id() % 2 ? sum : lost;
}
