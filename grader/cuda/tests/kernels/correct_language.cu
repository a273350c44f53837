// Correct uses of the language and its headers. See correct_barriers.cu for how they are run.
#include <algorithm>
#include <cassert>
#include <cfloat>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cuda_fp16.h>
#include <cuda_runtime.h>
#include <device_launch_parameters.h>
#include <limits>
#include <type_traits>
#define INDICES int t = threadIdx.x, i = blockIdx.x * blockDim.x + t

__constant__ int weights[3][3] = {{-1, 0, 1}, {-2, 0, 2}, {-1, 0, 1}};
__device__ const unsigned char squares[5] = {0, 1, 4, 9, 16};

__global__ void sobel_with_constant_weights(const int* in, int* out, int n) {
  INDICES;
  int x = i % 32, y = i / 32, gx = 0, gy = 0;
  for (int dy = -1; dy <= 1; dy++)
    for (int dx = -1; dx <= 1; dx++) {
      uint8_t pixel = in[std::clamp(y + dy, 0, 31) * 32 + std::clamp(x + dx, 0, 31)] * 11;
      gx += weights[dy + 1][dx + 1] * pixel;
      gy += weights[dx + 1][dy + 1] * pixel;
    }
  out[i] = fmin(255, round(sqrt(gx * gx + gy * gy))) + squares[t % 5];
}

__global__ void grid_stride_loop(const int* __restrict__ in, int* __restrict__ out, int n) {
  if (threadIdx.x >= 50) return;
  for (size_t i = blockIdx.x * 50 + threadIdx.x; i < n; i += gridDim.x * 50) out[i] = __ldg(in + i) / 7 - in[i] % 5;
}

__global__ void median_in_a_local_array(const int* in, int* out, int n) {
  INDICES;
  int window[9];
  for (int k = 0; k < 9; k++) {
    int value = in[(i + k * k) % n] * 31 % 17, at = k;
    for (; at > 0 && window[at - 1] > value; at--) window[at] = window[at - 1];
    window[at] = value;
  }
  out[i] = window[4];
}

__device__ int fibonacci(int k) { return k < 2 ? k : fibonacci(k - 1) + fibonacci(k - 2); }
__global__ void recursion(const int* in, int* out, int n) {
  INDICES;
  out[i] = fibonacci(in[i] % 7);
}

__device__ __noinline__ int twice(int x) { return 2 * x; }
__device__ __noinline__ int negated(int x) { return -x; }
__global__ void function_pointers_and_a_switch(const int* in, int* out, int n) {
  INDICES;
  int (*chosen)(int) = t % 3 ? twice : negated;
  switch (in[i] % 7) {
    case 0: out[i] = 5; break;
    case 1: out[i] = t;
    case 2: out[i] += 3; break;
    case 3: return;
    case 4: out[i] = twice(t); break;
    default: out[i] = chosen(i);
  }
}

struct Vector {
  float x, y, z;
  __device__ Vector operator-(const Vector& other) const { return {x - other.x, y - other.y, z - other.z}; }
  __device__ float dot(Vector other) const { return x * other.x + y * other.y + z * other.z; }
};
struct Padded { char tag; double value; short rest; };
__device__ __noinline__ Padded padded(int x) { Padded p; p.tag = 1; p.value = x; p.rest = 2; return p; }
__device__ void split(int x, int& high, int* low) { high = x / 10, *low = x % 10; }

__global__ void structures_references_and_lambdas(const int* in, int* out, int n) {
  INDICES;
  auto at = [&](int k) { return Vector{(float)in[k], 2.0f, (float)t}; };
  Vector d = at(i) - at(n - 1 - i);
  Padded copy = padded(t), again = copy;
  int high, low;
  split(in[i], high, &low);
  out[i] = d.dot(d) + again.value + again.tag + high * low;
}

__global__ void variable_set_only_where_it_is_used(const int* in, int* out, int n) {
  INDICES;
  __shared__ int s[256];
  int mine, last;
  bool active = t % 3 == 0;
  if (active) mine = in[i];
  for (int k = 0; k <= t % 4; k++) last = k;
  s[t] = last;
  __syncthreads();
  if (active) out[i] = mine + s[255 - t];
}

__global__ void pointer_that_starts_before_its_buffer(const int* in, int* out, int n) {
  INDICES;
  const int* from_one = in - 1;
  const int* end = in + n;
  const int* either = t % 2 ? in : out;
  out[i] = from_one[i + 1] + end[-1 - i] + (end - in) + either[i] + *(const int*)((uintptr_t)(in + i) & ~(uintptr_t)15);
}

__global__ void bytes_and_shorts_of_one_word(const int* in, int* out, int n) {
  INDICES;
  reinterpret_cast<uint8_t*>(out)[i] = in[i] * 3;
  reinterpret_cast<short*>(out + 512)[i] = -in[i];
}

__global__ void memcpy_unions_and_bit_fields(const int* in, int* out, int n) {
  INDICES;
  float real = in[i] * 0.5f;
  int bits, cleared[6];
  memcpy(&bits, &real, sizeof bits);
  memset(cleared, 0, sizeof cleared);
  union { unsigned word; uchar4 bytes; } both;
  both.word = bits;
  struct { unsigned low : 3, high : 9; } fields;
  fields.low = t, fields.high = i;
  out[i] = both.bytes.w + cleared[t % 6] + fields.low + fields.high;
}

__global__ void integer_intrinsics(const int* in, int* out, int n) {
  INDICES;
  unsigned a = in[i] * 2654435761u, b = a * 40503u + 1;
  uint64_t wide = (uint64_t)a * b;
  out[i] = __popc(a) + __clz(a) + __ffs(a) + __brev(a) + __umulhi(a, b) + __mulhi(a, b) + __byte_perm(a, b, 0x5140) +
           __funnelshift_r(a, b, t) + __funnelshift_l(a, b, t) + __umul64hi(wide, wide) + __popcll(wide) + wide % 1000003 +
           __sad(t, 100, 0) + __mul24(t, -t) + __dp4a(a, b, 0u) + __dp4a((int)a, (int)b, 0) + abs(t - 99);
}

__global__ void packed_intrinsics(const int* in, int* out, int n) {
  INDICES;
  unsigned a = in[i] * 2654435761u, b = a * 40503u + 1;
  out[i] = __vadd4(a, b) + 3 * __vsub2(a, b) + 5 * __vaddus4(a, b) + 7 * __vsubss2(a, b) + 11 * __vabsdiffu4(a, b) +
           13 * __vmaxs4(a, b) + 17 * __vminu2(a, b) + 19 * __vavgu4(a, b) + 23 * __vcmpgtu4(a, b) + 29 * __vabs2(a) +
           31 * __vsadu4(a, b) + 37 * __vhaddu2(a, b) + 41 * __vsubus4(a, b) + 43 * __vaddss4(a, b) + 47 * __vabsdiffs2(a, b);
}

template <class T> __device__ bool near(T a, double b) {
  return std::fabs(a - b) <= 64 * std::numeric_limits<T>::epsilon() * (1 + std::fabs(b));
}
template <class T> __device__ void check_identities(T x) {
  assert(near(sin(x) * sin(x) + cos(x) * cos(x), 1) && near(atan2(sin(x), cos(x)), x) && near(atan(tan(x)), x));
  assert(near(exp(log(x)), x) && near(exp2(log2(x)), x) && near(pow(x, T(3)), x * x * x) && near(cbrt(x * x * x), x));
  assert(near(rsqrt(x) * sqrt(x), 1) && near(hypot(3 * x, 4 * x), 5 * x) && near(erf(x) + erfc(x), 1));
  assert(near(tanh(x), sinh(x) / cosh(x)) && near(fmod(x + 8, T(2)), x) && near(expm1(log1p(x)), x) && near(pow(x, 2), x * x));
  assert(isinf(std::numeric_limits<T>::infinity()) && isnan(NAN + x) && isfinite(x) && x < INFINITY && x < FLT_MAX);
}
__global__ void math_functions(const int* in, int* out, int n) {
  INDICES;
  if (t >= 32) return;
  float x = (in[i] + 1) / 1024.0f;
  check_identities(x);
  check_identities((double)x);
  assert(fabsf(__expf(__logf(x)) - x) < 1e-5f && fabsf(__sinf(x) - sinf(x)) < 1e-5f && fabsf(__fdividef(x, 3) * 3 - x) < 1e-5f);
  out[i] = lroundf(x * 99) + __float2int_rd(-x * 9) + __float2uint_ru(x * 9) + floorf(x * 50) + __float_as_int(__fdiv_rz(x, 3)) +
           __double2loint(__dmul_ru(x, M_PI)) + __saturatef(4 * x - 1) * 1024;
}

__global__ void halves(const int* in, int* out, int n) {
  INDICES;
  __shared__ half2 s[256];
  half x = __int2half_rn(in[i] % 40), quarter = 0.25f;
  half2 pair = __halves2half2(x, x * quarter);
  s[t] = __hfma2(pair, __float2half2_rn(2), __lowhigh2highlow(pair));
  __syncthreads();
  half2 other = __shfl_xor_sync(~0u, __hmax2(s[t ^ 1], -pair), 1);
  assert(__low2float(other) == 2.25f * (in[i] % 40) && other.y == __float2half(1.5f * (in[i] % 40)));
  assert(hsqrt(x * x) == x && __half2int_rd(-quarter) == -1 && __hisinf(__float2half(1e6f)) && __hbge2(other, pair));
  out[i] = __half_as_ushort(__hdiv(x, __float2half(3))) + __half22float2(__habs2(pair - other)).y * 4;
}

__global__ void heap_memory(const int* in, int* out, int n) {
  INDICES;
  if (t >= 4) return;
  int* mine = (int*)malloc(3 * sizeof(int));
  for (int k = 0; k < 3; k++) mine[k] = in[i] + k;
  out[i] = mine[t % 3];
  free(mine);
}
