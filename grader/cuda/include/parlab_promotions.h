// As in <cmath>, integers and mixed arguments are computed as doubles: `sqrt(gx * gx + gy * gy)`.
#pragma once

#define PARLAB_PROMOTE_1(NAME) \
  template <class A, class = decltype(A() % 1)> __device__ __forceinline__ double NAME(A x) { return NAME((double)x); }
#define PARLAB_PROMOTE_2(NAME)                                   \
  template <class A, class B, class = decltype(A() * 1.0 * B())> \
  __device__ __forceinline__ double NAME(A x, B y) { return NAME((double)x, (double)y); }
PARLAB_PROMOTE_1(sqrt) PARLAB_PROMOTE_1(rsqrt) PARLAB_PROMOTE_1(cbrt) PARLAB_PROMOTE_1(fabs)
PARLAB_PROMOTE_1(floor) PARLAB_PROMOTE_1(ceil) PARLAB_PROMOTE_1(round) PARLAB_PROMOTE_1(rint)
PARLAB_PROMOTE_1(exp) PARLAB_PROMOTE_1(exp2) PARLAB_PROMOTE_1(log) PARLAB_PROMOTE_1(log2) PARLAB_PROMOTE_1(log10)
PARLAB_PROMOTE_1(sin) PARLAB_PROMOTE_1(cos) PARLAB_PROMOTE_1(tan) PARLAB_PROMOTE_1(atan)
PARLAB_PROMOTE_2(pow) PARLAB_PROMOTE_2(hypot) PARLAB_PROMOTE_2(atan2) PARLAB_PROMOTE_2(fmod)
PARLAB_PROMOTE_2(fmin) PARLAB_PROMOTE_2(fmax) PARLAB_PROMOTE_2(copysign)
