// Half precision with CUDA's names, over PTX's own f16 and f16x2 instructions.
#pragma once

#define PARLAB_INLINE __device__ __forceinline__

struct __align__(2) __half {
  unsigned short __x;

  __half() = default;
  PARLAB_INLINE __half(float x) { asm("cvt.rn.f16.f32 %0, %1;" : "=h"(__x) : "f"(x)); }
  PARLAB_INLINE __half(double x) { asm("cvt.rn.f16.f64 %0, %1;" : "=h"(__x) : "d"(x)); }
  // Every integer that a half can hold is exact as a float, so this rounds once.
  PARLAB_INLINE __half(int x) : __half((float)x) {}
  PARLAB_INLINE __half(unsigned x) : __half((float)x) {}
  PARLAB_INLINE __half(long long x) : __half((float)x) {}
  PARLAB_INLINE __half(unsigned long long x) : __half((float)x) {}
  PARLAB_INLINE operator float() const {
    float x;
    asm("cvt.f32.f16 %0, %1;" : "=f"(x) : "h"(__x));
    return x;
  }
};

struct __align__(4) __half2 {
  __half x, y;

  __half2() = default;
  PARLAB_INLINE __half2(__half low, __half high) : x(low), y(high) {}
  PARLAB_INLINE unsigned& __bits() { return *reinterpret_cast<unsigned*>(this); }
};

typedef __half half;
typedef __half2 half2;

// Bits and packing
PARLAB_INLINE half __ushort_as_half(unsigned short bits) { half h; h.__x = bits; return h; }
PARLAB_INLINE half __short_as_half(short bits) { return __ushort_as_half(bits); }
PARLAB_INLINE unsigned short __half_as_ushort(half h) { return h.__x; }
PARLAB_INLINE short __half_as_short(half h) { return h.__x; }
PARLAB_INLINE half2 __parlab_half2(unsigned bits) { half2 h; h.__bits() = bits; return h; }
PARLAB_INLINE half __low2half(half2 a) { return a.x; }
PARLAB_INLINE half __high2half(half2 a) { return a.y; }
PARLAB_INLINE half2 make_half2(half low, half high) { return half2(low, high); }
PARLAB_INLINE half2 __halves2half2(half low, half high) { return half2(low, high); }
PARLAB_INLINE half2 __half2half2(half a) { return half2(a, a); }
PARLAB_INLINE half2 __low2half2(half2 a) { return __half2half2(__low2half(a)); }
PARLAB_INLINE half2 __high2half2(half2 a) { return __half2half2(__high2half(a)); }
PARLAB_INLINE half2 __lows2half2(half2 a, half2 b) { return half2(__low2half(a), __low2half(b)); }
PARLAB_INLINE half2 __highs2half2(half2 a, half2 b) { return half2(__high2half(a), __high2half(b)); }
PARLAB_INLINE half2 __lowhigh2highlow(half2 a) { return half2(__high2half(a), __low2half(a)); }

// Conversions
PARLAB_INLINE half __float2half(float x) { return x; }
PARLAB_INLINE half __double2half(double x) { return x; }
PARLAB_INLINE float __half2float(half h) { return h; }
PARLAB_INLINE float __low2float(half2 a) { return __low2half(a); }
PARLAB_INLINE float __high2float(half2 a) { return __high2half(a); }
PARLAB_INLINE half2 __float2half2_rn(float x) { return __half2half2(x); }
PARLAB_INLINE half2 __floats2half2_rn(float low, float high) { return half2(low, high); }
PARLAB_INLINE half2 __float22half2_rn(float2 a) { return half2(a.x, a.y); }
PARLAB_INLINE float2 __half22float2(half2 a) { return make_float2(__low2float(a), __high2float(a)); }

#define PARLAB_TO_HALF(NAME, T, INSTRUCTION, R) \
  PARLAB_INLINE half NAME(T x) { half h; asm(INSTRUCTION " %0, %1;" : "=h"(h.__x) : R(x)); return h; }
#define PARLAB_FROM_HALF(NAME, T, INSTRUCTION, R) \
  PARLAB_INLINE T NAME(half h) { T x; asm(INSTRUCTION " %0, %1;" : R(x) : "h"(h.__x)); return x; }
#define PARLAB_CONVERSIONS(SUFFIX, MODE)                                              \
  PARLAB_TO_HALF(__float2half_##SUFFIX, float, "cvt." MODE ".f16.f32", "f")           \
  PARLAB_TO_HALF(__int2half_##SUFFIX, int, "cvt." MODE ".f16.s32", "r")               \
  PARLAB_TO_HALF(__uint2half_##SUFFIX, unsigned, "cvt." MODE ".f16.u32", "r")         \
  PARLAB_TO_HALF(__short2half_##SUFFIX, short, "cvt." MODE ".f16.s16", "h")           \
  PARLAB_TO_HALF(__ushort2half_##SUFFIX, unsigned short, "cvt." MODE ".f16.u16", "h") \
  PARLAB_FROM_HALF(__half2int_##SUFFIX, int, "cvt." MODE "i.s32.f16", "=r")           \
  PARLAB_FROM_HALF(__half2uint_##SUFFIX, unsigned, "cvt." MODE "i.u32.f16", "=r")     \
  PARLAB_FROM_HALF(__half2short_##SUFFIX, short, "cvt." MODE "i.s16.f16", "=h")       \
  PARLAB_FROM_HALF(__half2ushort_##SUFFIX, unsigned short, "cvt." MODE "i.u16.f16", "=h")
PARLAB_CONVERSIONS(rn, "rn")
PARLAB_CONVERSIONS(rz, "rz")
PARLAB_CONVERSIONS(rd, "rm")
PARLAB_CONVERSIONS(ru, "rp")

// Arithmetic, each for one half and for a pair
#define PARLAB_UNARY(ONE, PAIR, OP)                                                                       \
  PARLAB_INLINE half ONE(half a) { half r; asm(OP ".f16 %0, %1;" : "=h"(r.__x) : "h"(a.__x)); return r; } \
  PARLAB_INLINE half2 PAIR(half2 a) { half2 r; asm(OP ".f16x2 %0, %1;" : "=r"(r.__bits()) : "r"(a.__bits())); return r; }
#define PARLAB_BINARY(ONE, PAIR, OP)                                                    \
  PARLAB_INLINE half ONE(half a, half b) {                                              \
    half r;                                                                             \
    asm(OP ".f16 %0, %1, %2;" : "=h"(r.__x) : "h"(a.__x), "h"(b.__x));                  \
    return r;                                                                           \
  }                                                                                     \
  PARLAB_INLINE half2 PAIR(half2 a, half2 b) {                                          \
    half2 r;                                                                            \
    asm(OP ".f16x2 %0, %1, %2;" : "=r"(r.__bits()) : "r"(a.__bits()), "r"(b.__bits())); \
    return r;                                                                           \
  }
#define PARLAB_TERNARY(ONE, PAIR, OP)                                                                        \
  PARLAB_INLINE half ONE(half a, half b, half c) {                                                           \
    half r;                                                                                                  \
    asm(OP ".f16 %0, %1, %2, %3;" : "=h"(r.__x) : "h"(a.__x), "h"(b.__x), "h"(c.__x));                       \
    return r;                                                                                                \
  }                                                                                                          \
  PARLAB_INLINE half2 PAIR(half2 a, half2 b, half2 c) {                                                      \
    half2 r;                                                                                                 \
    asm(OP ".f16x2 %0, %1, %2, %3;" : "=r"(r.__bits()) : "r"(a.__bits()), "r"(b.__bits()), "r"(c.__bits())); \
    return r;                                                                                                \
  }
#define PARLAB_BY_HALVES(ONE, PAIR)                                                       \
  PARLAB_INLINE half2 PAIR(half2 a, half2 b) {                                            \
    return half2(ONE(__low2half(a), __low2half(b)), ONE(__high2half(a), __high2half(b))); \
  }
PARLAB_UNARY(__hneg, __hneg2, "neg")
PARLAB_UNARY(__habs, __habs2, "abs")
PARLAB_BINARY(__hadd, __hadd2, "add")
PARLAB_BINARY(__hsub, __hsub2, "sub")
PARLAB_BINARY(__hmul, __hmul2, "mul")
PARLAB_BINARY(__hadd_rn, __hadd2_rn, "add.rn")
PARLAB_BINARY(__hsub_rn, __hsub2_rn, "sub.rn")
PARLAB_BINARY(__hmul_rn, __hmul2_rn, "mul.rn")
PARLAB_BINARY(__hadd_sat, __hadd2_sat, "add.sat")
PARLAB_BINARY(__hsub_sat, __hsub2_sat, "sub.sat")
PARLAB_BINARY(__hmul_sat, __hmul2_sat, "mul.sat")
PARLAB_TERNARY(__hfma, __hfma2, "fma.rn")
PARLAB_TERNARY(__hfma_sat, __hfma2_sat, "fma.rn.sat")
#if __CUDA_ARCH__ >= 800
PARLAB_BINARY(__hmin, __hmin2, "min")
PARLAB_BINARY(__hmax, __hmax2, "max")
PARLAB_TERNARY(__hfma_relu, __hfma2_relu, "fma.rn.relu")
#else
PARLAB_INLINE half __hmin(half a, half b) { return fminf(a, b); }
PARLAB_INLINE half __hmax(half a, half b) { return fmaxf(a, b); }
PARLAB_BY_HALVES(__hmin, __hmin2)
PARLAB_BY_HALVES(__hmax, __hmax2)
#endif
PARLAB_INLINE half __hdiv(half a, half b) { return (float)a / (float)b; }
PARLAB_BY_HALVES(__hdiv, __h2div)

#define PARLAB_OPERATOR(OP, T, FUNCTION)                           \
  PARLAB_INLINE T operator OP(T a, T b) { return FUNCTION(a, b); } \
  PARLAB_INLINE T& operator OP##=(T& a, T b) { return a = FUNCTION(a, b); }
PARLAB_OPERATOR(+, half, __hadd)
PARLAB_OPERATOR(-, half, __hsub)
PARLAB_OPERATOR(*, half, __hmul)
PARLAB_OPERATOR(/, half, __hdiv)
PARLAB_OPERATOR(+, half2, __hadd2)
PARLAB_OPERATOR(-, half2, __hsub2)
PARLAB_OPERATOR(*, half2, __hmul2)
PARLAB_OPERATOR(/, half2, __h2div)
PARLAB_INLINE half operator-(half a) { return __hneg(a); }
PARLAB_INLINE half2 operator-(half2 a) { return __hneg2(a); }

// Comparisons: of two halves, of two pairs as a pair of 1.0 or 0.0, and of both halves of two pairs
#define PARLAB_COMPARISON(NAME, OP)                                             \
  PARLAB_INLINE bool __h##NAME(half a, half b) { return (float)a OP (float)b; } \
  PARLAB_INLINE bool operator OP(half a, half b) { return __h##NAME(a, b); }    \
  PARLAB_BY_HALVES(__h##NAME, __h##NAME##2)                                     \
  PARLAB_INLINE bool __hb##NAME##2(half2 a, half2 b) {                          \
    return __low2half(a) OP __low2half(b) && __high2half(a) OP __high2half(b);  \
  }                                                                             \
  PARLAB_INLINE bool operator OP(half2 a, half2 b) { return __hb##NAME##2(a, b); }
PARLAB_COMPARISON(eq, ==)
PARLAB_COMPARISON(lt, <)
PARLAB_COMPARISON(le, <=)
PARLAB_COMPARISON(gt, >)
PARLAB_COMPARISON(ge, >=)
PARLAB_INLINE bool __hne(half a, half b) { return a < b || a > b; }
PARLAB_BY_HALVES(__hne, __hne2)
PARLAB_INLINE bool __hneu(half a, half b) { return !(a == b); }
PARLAB_INLINE bool operator!=(half a, half b) { return __hneu(a, b); }
PARLAB_INLINE bool __hisnan(half a) { return (a.__x & 0x7fff) > 0x7c00; }
PARLAB_INLINE int __hisinf(half a) { return a.__x == 0x7c00 ? 1 : a.__x == 0xfc00 ? -1 : 0; }

// Math, computed as a float and rounded
#define PARLAB_MATH(NAME, OF_X)                                    \
  PARLAB_INLINE half h##NAME(half a) { float x = a; return OF_X; } \
  PARLAB_INLINE half2 h2##NAME(half2 a) { return half2(h##NAME(__low2half(a)), h##NAME(__high2half(a))); }
PARLAB_MATH(sqrt, sqrtf(x))
PARLAB_MATH(rsqrt, rsqrtf(x))
PARLAB_MATH(rcp, 1.0f / x)
PARLAB_MATH(exp, expf(x))
PARLAB_MATH(exp2, exp2f(x))
PARLAB_MATH(exp10, exp10f(x))
PARLAB_MATH(log, logf(x))
PARLAB_MATH(log2, log2f(x))
PARLAB_MATH(log10, log10f(x))
PARLAB_MATH(sin, sinf(x))
PARLAB_MATH(cos, cosf(x))
PARLAB_MATH(tanh, tanhf(x))
PARLAB_MATH(floor, floorf(x))
PARLAB_MATH(ceil, ceilf(x))
PARLAB_MATH(trunc, truncf(x))
PARLAB_MATH(rint, rintf(x))

// Shuffles, cached loads and atomics
#define PARLAB_SHUFFLE(NAME, LANE)                                              \
  PARLAB_INLINE half NAME(unsigned mask, half a, LANE lane, int width = 32) {   \
    return __ushort_as_half(NAME(mask, (unsigned)a.__x, lane, width));          \
  }                                                                             \
  PARLAB_INLINE half2 NAME(unsigned mask, half2 a, LANE lane, int width = 32) { \
    return __parlab_half2(NAME(mask, a.__bits(), lane, width));                 \
  }
PARLAB_SHUFFLE(__shfl_sync, int)
PARLAB_SHUFFLE(__shfl_up_sync, unsigned)
PARLAB_SHUFFLE(__shfl_down_sync, unsigned)
PARLAB_SHUFFLE(__shfl_xor_sync, int)
PARLAB_INLINE half __ldg(const half* p) { return __ushort_as_half(__ldg(&p->__x)); }
PARLAB_INLINE half2 __ldg(const half2* p) { return __parlab_half2(__ldg((const unsigned*)p)); }
PARLAB_INLINE half atomicAdd(half* p, half a) {
  half old;
  asm volatile("atom.add.noftz.f16 %0, [%1], %2;" : "=h"(old.__x) : "l"(p), "h"(a.__x) : "memory");
  return old;
}
PARLAB_INLINE half2 atomicAdd(half2* p, half2 a) {
  half2 old;
  asm volatile("atom.add.noftz.f16x2 %0, [%1], %2;" : "=r"(old.__bits()) : "l"(p), "r"(a.__bits()) : "memory");
  return old;
}
