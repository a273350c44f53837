// The device's built-ins for clang, beside the system's own C and C++ headers.
#pragma once

// The device's functions come first, or clang would take the `constexpr` ones of <cmath> for them.
#define PARLAB_WITH_HOST
#include <parlab_clang.h>

// The C++ library has attributes of this name. From version 15 on, clang takes it both ways; before that it is dropped.
#undef __noinline__
#if __clang_major__ < 15
#define __noinline__
#endif
#include <assert.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include <new>
#include <utility>

#include <math_constants.h>
#include <parlab_promotions.h>

// clang has no managed variables. The runtime keeps the host's copy of a variable with this alignment up to date.
#undef __managed__
#define __managed__ __device__ __align__(4096)

// What `assert` calls, in glibc and on a Mac.
PARLAB_BUILTIN void __assert_fail(const char* test, const char* file, unsigned line, const char* function) {
  __assertfail(test, file, line, function, 1);
}
PARLAB_BUILTIN void __assert_rtn(const char* function, const char* file, int line, const char* test) {
  __assertfail(test, file, line, function, 1);
}

// CUDA gives the host these too.
template <class A, class B, class T = decltype(A() + B())> T min(A a, B b) { return (T)b < (T)a ? b : a; }
template <class A, class B, class T = decltype(A() + B())> T max(A a, B b) { return (T)a < (T)b ? b : a; }
inline float rsqrtf(float x) { return 1 / sqrtf(x); }
inline double rsqrt(double x) { return 1 / sqrt(x); }
