// What NVRTC has built in, for clang without a CUDA toolkit: qualifiers, vector types and thread indices.
#pragma once

#define __CUDACC__ 1
#define __host__ __attribute__((host))
#define __device__ __attribute__((device))
#define __global__ __attribute__((global))
#define __shared__ __attribute__((shared))
#define __constant__ __attribute__((constant))
#define __managed__ __device__
#define __grid_constant__
#define __forceinline__ inline __attribute__((always_inline))
#define __launch_bounds__(...) __attribute__((launch_bounds(__VA_ARGS__)))
#if __clang_major__ < 15
#define __noinline__ __attribute__((noinline))
#endif

// Without debug information of its own, a built-in is reported on the line that calls it.
#define PARLAB_BUILTIN __device__ inline __attribute__((always_inline, nodebug))

typedef unsigned long size_t;
typedef long ptrdiff_t;
#ifndef PARLAB_WITH_HOST
typedef long clock_t;
#endif

#include <parlab_vectors.h>

// Each member is a property, so reading it reads a special register and no memory.
#define PARLAB_AXIS(REGISTER, AXIS)                                                                   \
  static PARLAB_BUILTIN unsigned read_##AXIS() { return __nvvm_read_ptx_sreg_##REGISTER##_##AXIS(); } \
  __declspec(property(get = read_##AXIS)) unsigned AXIS;
#define PARLAB_INDEX(NAME, REGISTER)                                                 \
  struct __parlab_##REGISTER {                                                       \
    PARLAB_AXIS(REGISTER, x) PARLAB_AXIS(REGISTER, y) PARLAB_AXIS(REGISTER, z)       \
    PARLAB_BUILTIN operator uint3() const { return {read_x(), read_y(), read_z()}; } \
    PARLAB_BUILTIN operator dim3() const { return {read_x(), read_y(), read_z()}; }  \
  };                                                                                 \
  static const __device__ __attribute__((nodebug)) __parlab_##REGISTER NAME = {};
PARLAB_INDEX(threadIdx, tid)
PARLAB_INDEX(blockIdx, ctaid)
PARLAB_INDEX(blockDim, ntid)
PARLAB_INDEX(gridDim, nctaid)
constexpr int warpSize = 32;

extern "C" {
__device__ int printf(const char* format, ...);
__device__ void* malloc(size_t bytes);
__device__ void free(void* block);
__device__ void __assertfail(const char* test, const char* file, unsigned line, const char* function, size_t char_bytes);
}
#ifndef PARLAB_WITH_HOST
PARLAB_BUILTIN void* operator new(size_t bytes) { return malloc(bytes); }
PARLAB_BUILTIN void* operator new[](size_t bytes) { return malloc(bytes); }
PARLAB_BUILTIN void operator delete(void* block) noexcept { free(block); }
PARLAB_BUILTIN void operator delete[](void* block) noexcept { free(block); }
PARLAB_BUILTIN void operator delete(void* block, size_t) noexcept { free(block); }
PARLAB_BUILTIN void operator delete[](void* block, size_t) noexcept { free(block); }
#define assert(test) ((test) ? (void)0 : __assertfail(#test, __FILE__, __LINE__, __PRETTY_FUNCTION__, 1))
#endif
PARLAB_BUILTIN void* memcpy(void* to, const void* from, size_t bytes) { return __builtin_memcpy(to, from, bytes); }
PARLAB_BUILTIN void* memset(void* to, int value, size_t bytes) { return __builtin_memset(to, value, bytes); }

#include <parlab_clang_math.h>
#include <parlab_clang_intrinsics.h>
