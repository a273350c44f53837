// Floating point. `ulps` is the documented error of the least accurate function used, counted for both sides.
#include <cuda_fp16.h>

__device__ int thread_id() { return blockIdx.x * blockDim.x + threadIdx.x; }

__global__ void exactly_rounded_singles(const float* in, float* out, int n) {
  float x = in[thread_id()], y = in[n - 1 - thread_id()] - 2;
  out[thread_id()] = fmaf(sqrtf(x), 1 / y, fmodf(x * 100, y)) + floorf(y * 9) * ceilf(x) - truncf(y) +
                     rintf(x * 4) + copysignf(fabsf(y), -x) + fminf(x, y) * fmaxf(x, y) + roundf(y * 3) +
                     ldexpf(x, 3);
}

// launch: compiler=nvrtc
__global__ void exactly_rounded_doubles(const double* in, double* out, int n) {
  double x = in[thread_id()], y = in[n - 1 - thread_id()] - 2, whole;
  int exponent;
  double parts = frexp(x, &exponent) + modf(y * 7, &whole);
  out[thread_id()] = fma(sqrt(x), 1 / y, fmod(x * 100, y)) + floor(y * 9) * round(x) + parts * exponent * whole;
}

// launch: compiler=nvrtc
__global__ void directed_rounding(const float* in, float* out, int n) {
  float x = in[thread_id()], y = in[n - 1 - thread_id()];
  out[thread_id()] =
      __fadd_rd(__fmul_ru(x, y), __fdiv_rz(x, y)) + __fsqrt_ru(y) + __double2float_rd(__dmul_rz(x, 1.1));
}

__global__ void conversions(const float* in, float* out, int n) {
  float x = (in[thread_id()] - 2) * 1e4f;
  out[thread_id()] = (int)x + (float)(long long)(x * 1e9) / 1e9f + (unsigned char)fabsf(x / 100) +
                     __float2int_rn(x) + __saturatef(x);
}

__global__ void half_precision(const float* in, float* out, int n) {
  __half a = __float2half(in[thread_id()]), b = __float2half(in[n - 1 - thread_id()]);
  __half2 pair = __hfma2(__halves2half2(a, b), __halves2half2(b, b), __floats2half2_rn(0.1f, -3.0f));
  __half chosen = __hlt(a, b) ? __hmul(a, b) : __hsub(a, b);
  out[thread_id()] = __half2float(chosen) + __low2float(pair) * __high2float(pair);
}

// launch: grid=1 block=32 ulps=4
__global__ void exponentials(const float* in, float* out, int n) {
  float x = in[threadIdx.x], *row = out + threadIdx.x * 6;
  row[0] = expf(x * 9), row[1] = logf(x), row[2] = exp2f(-x);
  row[3] = log10f(x), row[4] = expm1f(x / 99), row[5] = log2f(x);
}

// launch: grid=1 block=32 ulps=8
__global__ void trigonometry(const float* in, float* out, int n) {
  float x = in[threadIdx.x], *row = out + threadIdx.x * 7;
  sincosf(x * 1e6f, row, row + 1);
  row[2] = tanf(x), row[3] = atan2f(x - 2, 1.5f), row[4] = acosf(x / 4), row[5] = tanhf(x), row[6] = sinf(x);
}

// launch: grid=1 block=32 ulps=8
__global__ void powers_and_roots(const float* in, float* out, int n) {
  float x = in[threadIdx.x], *row = out + threadIdx.x * 6;
  row[0] = powf(x, -1.5f), row[1] = rsqrtf(x), row[2] = cbrtf(x);
  row[3] = hypotf(x, 3), row[4] = erff(x), row[5] = __fdividef(1, x);
}

// launch: grid=1 block=16 ulps=4
__global__ void double_functions(const double* in, double* out, int n) {
  double x = in[threadIdx.x], *row = out + threadIdx.x * 9;
  row[0] = exp(x * 20), row[1] = log(x), row[2] = pow(x, -1.5), row[3] = rsqrt(x), row[4] = sin(x * 1e12);
  row[5] = cos(x), row[6] = atan(x), row[7] = cbrt(x), row[8] = erf(x);
}

// launch: grid=1 block=32 ulps=2
__global__ void refined_reciprocal_root(const double* in, double* out, int n) {
  double x = in[threadIdx.x], y;
  asm("rsqrt.approx.ftz.f64 %0, %1;" : "=d"(y) : "d"(x));
  double error = fma(-x * y, y, 1.0);
  out[threadIdx.x] = fma(y * error, fma(error, 0.375, 0.5), y);
}
