// CUDA's math library for clang. What PTX has no instruction for is a `__nv_` function, which the simulator
// supplies.
#pragma once

#define PARLAB_MATH_1(NAME, FLOAT, DOUBLE)                   \
  PARLAB_BUILTIN float NAME##f(float x) { return FLOAT(x); } \
  PARLAB_BUILTIN double NAME(double x) { return DOUBLE(x); } \
  PARLAB_BUILTIN float NAME(float x) { return FLOAT(x); }
#define PARLAB_MATH_2(NAME, FLOAT, DOUBLE)                                \
  PARLAB_BUILTIN float NAME##f(float x, float y) { return FLOAT(x, y); }  \
  PARLAB_BUILTIN double NAME(double x, double y) { return DOUBLE(x, y); } \
  PARLAB_BUILTIN float NAME(float x, float y) { return FLOAT(x, y); }
#define PARLAB_NATIVE_1(NAME) PARLAB_MATH_1(NAME, __builtin_##NAME##f, __builtin_##NAME)
#define PARLAB_NATIVE_2(NAME) PARLAB_MATH_2(NAME, __builtin_##NAME##f, __builtin_##NAME)
#define PARLAB_LIBRARY_1(NAME)                       \
  extern "C" __device__ float __nv_##NAME##f(float); \
  extern "C" __device__ double __nv_##NAME(double);  \
  PARLAB_MATH_1(NAME, __nv_##NAME##f, __nv_##NAME)
#define PARLAB_LIBRARY_2(NAME)                              \
  extern "C" __device__ float __nv_##NAME##f(float, float); \
  extern "C" __device__ double __nv_##NAME(double, double); \
  PARLAB_MATH_2(NAME, __nv_##NAME##f, __nv_##NAME)

PARLAB_MATH_1(sqrt, __nvvm_sqrt_rn_f, __nvvm_sqrt_rn_d)
PARLAB_MATH_1(rsqrt, __nvvm_rsqrt_approx_f, 1.0 / __nvvm_sqrt_rn_d)
PARLAB_NATIVE_1(fabs) PARLAB_NATIVE_1(floor) PARLAB_NATIVE_1(ceil) PARLAB_NATIVE_1(trunc)
PARLAB_NATIVE_1(rint) PARLAB_NATIVE_1(nearbyint)
PARLAB_NATIVE_2(fmin) PARLAB_NATIVE_2(fmax) PARLAB_NATIVE_2(copysign)
PARLAB_LIBRARY_1(round) PARLAB_LIBRARY_1(cbrt) PARLAB_LIBRARY_1(rcbrt)
PARLAB_LIBRARY_1(exp) PARLAB_LIBRARY_1(exp2) PARLAB_LIBRARY_1(exp10) PARLAB_LIBRARY_1(expm1)
PARLAB_LIBRARY_1(log) PARLAB_LIBRARY_1(log2) PARLAB_LIBRARY_1(log10) PARLAB_LIBRARY_1(log1p)
PARLAB_LIBRARY_1(sin) PARLAB_LIBRARY_1(cos) PARLAB_LIBRARY_1(tan) PARLAB_LIBRARY_1(sinpi) PARLAB_LIBRARY_1(cospi)
PARLAB_LIBRARY_1(asin) PARLAB_LIBRARY_1(acos) PARLAB_LIBRARY_1(atan)
PARLAB_LIBRARY_1(sinh) PARLAB_LIBRARY_1(cosh) PARLAB_LIBRARY_1(tanh)
PARLAB_LIBRARY_1(asinh) PARLAB_LIBRARY_1(acosh) PARLAB_LIBRARY_1(atanh)
PARLAB_LIBRARY_1(erf) PARLAB_LIBRARY_1(erfc) PARLAB_LIBRARY_1(tgamma) PARLAB_LIBRARY_1(lgamma)
PARLAB_LIBRARY_1(logb) PARLAB_LIBRARY_1(j0) PARLAB_LIBRARY_1(j1)
PARLAB_LIBRARY_2(pow) PARLAB_LIBRARY_2(atan2) PARLAB_LIBRARY_2(hypot)
PARLAB_LIBRARY_2(fmod) PARLAB_LIBRARY_2(remainder) PARLAB_LIBRARY_2(fdim) PARLAB_LIBRARY_2(nextafter)

extern "C" __device__ float __nv_frexpf(float, int*);
extern "C" __device__ double __nv_frexp(double, int*);
extern "C" __device__ float __nv_ldexpf(float, int);
extern "C" __device__ double __nv_ldexp(double, int);

// Functions built from those above, for `float` with the suffix `f` and for `double` with none.
#define PARLAB_DERIVED(T, F)                                                            \
  PARLAB_BUILTIN T fma##F(T x, T y, T z) { return __builtin_fma##F(x, y, z); }          \
  PARLAB_BUILTIN T ldexp##F(T x, int power) { return __nv_ldexp##F(x, power); }         \
  PARLAB_BUILTIN T frexp##F(T x, int* power) { return __nv_frexp##F(x, power); }        \
  PARLAB_BUILTIN T scalbn##F(T x, int power) { return __nv_ldexp##F(x, power); }        \
  PARLAB_BUILTIN T modf##F(T x, T* whole) { return x - (*whole = trunc(x)); }           \
  PARLAB_BUILTIN void sincos##F(T x, T* s, T* c) { *s = sin(x), *c = cos(x); }          \
  PARLAB_BUILTIN void sincospi##F(T x, T* s, T* c) { *s = sinpi(x), *c = cospi(x); }    \
  PARLAB_BUILTIN T norm3d##F(T x, T y, T z) { return hypot(hypot(x, y), z); }           \
  PARLAB_BUILTIN T rnorm3d##F(T x, T y, T z) { return 1 / norm3d##F(x, y, z); }         \
  PARLAB_BUILTIN T rhypot##F(T x, T y) { return 1 / hypot(x, y); }                      \
  PARLAB_BUILTIN T normcdf##F(T x) { return erfc(x * (T)-0.70710678118654752440) / 2; } \
  PARLAB_BUILTIN long lrint##F(T x) { return rint(x); }                                 \
  PARLAB_BUILTIN long lround##F(T x) { return round(x); }                               \
  PARLAB_BUILTIN long long llrint##F(T x) { return rint(x); }                           \
  PARLAB_BUILTIN long long llround##F(T x) { return round(x); }                         \
  PARLAB_BUILTIN T abs(T x) { return fabs(x); }                                         \
  PARLAB_BUILTIN bool isnan(T x) { return __builtin_isnan(x); }                         \
  PARLAB_BUILTIN bool isinf(T x) { return __builtin_isinf(x); }                         \
  PARLAB_BUILTIN bool isfinite(T x) { return __builtin_isfinite(x); }                   \
  PARLAB_BUILTIN bool signbit(T x) { return __builtin_signbit(x); }
PARLAB_DERIVED(float, f)
PARLAB_DERIVED(double, )
PARLAB_BUILTIN float fma(float x, float y, float z) { return fmaf(x, y, z); }
PARLAB_BUILTIN float ldexp(float x, int power) { return ldexpf(x, power); }
PARLAB_BUILTIN void sincos(float x, float* s, float* c) { sincosf(x, s, c); }

// Integers, and `min` and `max` of any two numbers of one kind
PARLAB_BUILTIN int abs(int x) { return x < 0 ? -x : x; }
PARLAB_BUILTIN long abs(long x) { return x < 0 ? -x : x; }
PARLAB_BUILTIN long long abs(long long x) { return x < 0 ? -x : x; }
PARLAB_BUILTIN long labs(long x) { return abs(x); }
PARLAB_BUILTIN long long llabs(long long x) { return abs(x); }
#define PARLAB_MIN_MAX(T, A, B)                                        \
  PARLAB_BUILTIN T min(A a, B b) { return (T)b < (T)a ? (T)b : (T)a; } \
  PARLAB_BUILTIN T max(A a, B b) { return (T)a < (T)b ? (T)b : (T)a; }
#define PARLAB_INTEGER_MIN_MAX(T)                    \
  PARLAB_MIN_MAX(T, T, T)                            \
  PARLAB_MIN_MAX(unsigned T, unsigned T, unsigned T) \
  PARLAB_MIN_MAX(unsigned T, unsigned T, T)          \
  PARLAB_MIN_MAX(unsigned T, T, unsigned T)
PARLAB_INTEGER_MIN_MAX(int)
PARLAB_INTEGER_MIN_MAX(long)
PARLAB_INTEGER_MIN_MAX(long long)
#define PARLAB_FLOAT_MIN_MAX(T, A, B)                         \
  PARLAB_BUILTIN T min(A a, B b) { return fmin((T)a, (T)b); } \
  PARLAB_BUILTIN T max(A a, B b) { return fmax((T)a, (T)b); }
PARLAB_FLOAT_MIN_MAX(float, float, float)
PARLAB_FLOAT_MIN_MAX(double, double, double)
PARLAB_FLOAT_MIN_MAX(double, float, double)
PARLAB_FLOAT_MIN_MAX(double, double, float)
PARLAB_BUILTIN unsigned umin(unsigned a, unsigned b) { return min(a, b); }
PARLAB_BUILTIN unsigned umax(unsigned a, unsigned b) { return max(a, b); }

// The fast, approximate forms
PARLAB_BUILTIN float __sinf(float x) { return __nvvm_sin_approx_f(x); }
PARLAB_BUILTIN float __cosf(float x) { return __nvvm_cos_approx_f(x); }
PARLAB_BUILTIN void __sincosf(float x, float* s, float* c) { *s = __sinf(x), *c = __cosf(x); }
PARLAB_BUILTIN float __fdividef(float x, float y) { return __nvvm_div_approx_f(x, y); }
PARLAB_BUILTIN float fdividef(float x, float y) { return x / y; }
PARLAB_BUILTIN float __tanf(float x) { return __fdividef(__sinf(x), __cosf(x)); }
PARLAB_BUILTIN float __log2f(float x) { return __nvvm_lg2_approx_f(x); }
PARLAB_BUILTIN float __logf(float x) { return __log2f(x) * 0.693147182f; }
PARLAB_BUILTIN float __log10f(float x) { return __log2f(x) * 0.301030010f; }
PARLAB_BUILTIN float __expf(float x) { return __nvvm_ex2_approx_f(x * 1.44269502f); }
PARLAB_BUILTIN float __exp10f(float x) { return __nvvm_ex2_approx_f(x * 3.32192802f); }
PARLAB_BUILTIN float __powf(float x, float y) { return __nvvm_ex2_approx_f(y * __log2f(x)); }
PARLAB_BUILTIN float __saturatef(float x) { return __nvvm_saturate_f(x); }
PARLAB_BUILTIN float __frsqrt_rn(float x) { return 1.0 / sqrt((double)x); }

// Arithmetic and conversions in a chosen rounding mode. MODE is PTX's name for CUDA's SUFFIX.
#define PARLAB_ROUNDED_ARITHMETIC(T, LETTER, SUFFIX, MODE)                                            \
  PARLAB_BUILTIN T __##LETTER##add_##SUFFIX(T x, T y) { return __nvvm_add_##MODE##_##LETTER(x, y); }  \
  PARLAB_BUILTIN T __##LETTER##sub_##SUFFIX(T x, T y) { return __nvvm_add_##MODE##_##LETTER(x, -y); } \
  PARLAB_BUILTIN T __##LETTER##mul_##SUFFIX(T x, T y) { return __nvvm_mul_##MODE##_##LETTER(x, y); }  \
  PARLAB_BUILTIN T __##LETTER##div_##SUFFIX(T x, T y) { return __nvvm_div_##MODE##_##LETTER(x, y); }  \
  PARLAB_BUILTIN T __##LETTER##rcp_##SUFFIX(T x) { return __nvvm_rcp_##MODE##_##LETTER(x); }          \
  PARLAB_BUILTIN T __##LETTER##sqrt_##SUFFIX(T x) { return __nvvm_sqrt_##MODE##_##LETTER(x); }
#define PARLAB_CONVERSION(FROM, TO, NAME, BUILTIN) PARLAB_BUILTIN TO NAME(FROM x) { return BUILTIN(x); }
#define PARLAB_ROUNDED(SUFFIX, MODE)                                                                            \
  PARLAB_ROUNDED_ARITHMETIC(float, f, SUFFIX, MODE)                                                             \
  PARLAB_ROUNDED_ARITHMETIC(double, d, SUFFIX, MODE)                                                            \
  PARLAB_BUILTIN float __fmaf_##SUFFIX(float x, float y, float z) { return __nvvm_fma_##MODE##_f(x, y, z); }    \
  PARLAB_BUILTIN double __fma_##SUFFIX(double x, double y, double z) { return __nvvm_fma_##MODE##_d(x, y, z); } \
  PARLAB_CONVERSION(float, int, __float2int_##SUFFIX, __nvvm_f2i_##MODE)                                        \
  PARLAB_CONVERSION(float, unsigned, __float2uint_##SUFFIX, __nvvm_f2ui_##MODE)                                 \
  PARLAB_CONVERSION(float, long long, __float2ll_##SUFFIX, __nvvm_f2ll_##MODE)                                  \
  PARLAB_CONVERSION(float, unsigned long long, __float2ull_##SUFFIX, __nvvm_f2ull_##MODE)                       \
  PARLAB_CONVERSION(double, int, __double2int_##SUFFIX, __nvvm_d2i_##MODE)                                      \
  PARLAB_CONVERSION(double, unsigned, __double2uint_##SUFFIX, __nvvm_d2ui_##MODE)                               \
  PARLAB_CONVERSION(double, long long, __double2ll_##SUFFIX, __nvvm_d2ll_##MODE)                                \
  PARLAB_CONVERSION(double, float, __double2float_##SUFFIX, __nvvm_d2f_##MODE)                                  \
  PARLAB_CONVERSION(int, float, __int2float_##SUFFIX, __nvvm_i2f_##MODE)                                        \
  PARLAB_CONVERSION(unsigned, float, __uint2float_##SUFFIX, __nvvm_ui2f_##MODE)                                 \
  PARLAB_CONVERSION(long long, float, __ll2float_##SUFFIX, __nvvm_ll2f_##MODE)                                  \
  PARLAB_CONVERSION(long long, double, __ll2double_##SUFFIX, __nvvm_ll2d_##MODE)
PARLAB_ROUNDED(rn, rn)
PARLAB_ROUNDED(rz, rz)
PARLAB_ROUNDED(rd, rm)
PARLAB_ROUNDED(ru, rp)
PARLAB_CONVERSION(int, double, __int2double_rn, double)
PARLAB_CONVERSION(unsigned, double, __uint2double_rn, double)

#define PARLAB_BIT_CAST(FROM, TO, NAME) PARLAB_BUILTIN TO NAME(FROM x) { return __builtin_bit_cast(TO, x); }
PARLAB_BIT_CAST(float, int, __float_as_int)
PARLAB_BIT_CAST(float, unsigned, __float_as_uint)
PARLAB_BIT_CAST(int, float, __int_as_float)
PARLAB_BIT_CAST(unsigned, float, __uint_as_float)
PARLAB_BIT_CAST(double, long long, __double_as_longlong)
PARLAB_BIT_CAST(long long, double, __longlong_as_double)
PARLAB_BUILTIN int __double2hiint(double x) { return __double_as_longlong(x) >> 32; }
PARLAB_BUILTIN int __double2loint(double x) { return __double_as_longlong(x); }
PARLAB_BUILTIN double __hiloint2double(int high, int low) {
  return __longlong_as_double((unsigned long long)high << 32 | (unsigned)low);
}
