// CUDA's vector types, for clang without a toolkit. Plain C++ can read this too.
#pragma once

#ifdef __CUDA__
#define PARLAB_EVERYWHERE __attribute__((host, device, always_inline, nodebug)) inline
#else
#define PARLAB_EVERYWHERE inline
#define __host__
#define __device__
#define __global__
#define __forceinline__ inline
#endif
#define __align__(bytes) __attribute__((aligned(bytes)))

#define PARLAB_VECTORS(NAME, T)                                                   \
  struct NAME##1 { T x; };                                                        \
  struct __align__(2 * sizeof(T)) NAME##2 { T x, y; };                            \
  struct NAME##3 { T x, y, z; };                                                  \
  struct __align__(sizeof(T) > 4 ? 16 : 4 * sizeof(T)) NAME##4 { T x, y, z, w; }; \
  PARLAB_EVERYWHERE NAME##1 make_##NAME##1(T x) { return {x}; }                    \
  PARLAB_EVERYWHERE NAME##2 make_##NAME##2(T x, T y) { return {x, y}; }              \
  PARLAB_EVERYWHERE NAME##3 make_##NAME##3(T x, T y, T z) { return {x, y, z}; }      \
  PARLAB_EVERYWHERE NAME##4 make_##NAME##4(T x, T y, T z, T w) { return {x, y, z, w}; }
PARLAB_VECTORS(char, signed char)
PARLAB_VECTORS(uchar, unsigned char)
PARLAB_VECTORS(short, short)
PARLAB_VECTORS(ushort, unsigned short)
PARLAB_VECTORS(int, int)
PARLAB_VECTORS(uint, unsigned)
PARLAB_VECTORS(long, long)
PARLAB_VECTORS(ulong, unsigned long)
PARLAB_VECTORS(longlong, long long)
PARLAB_VECTORS(ulonglong, unsigned long long)
PARLAB_VECTORS(float, float)
PARLAB_VECTORS(double, double)

struct dim3 {
  unsigned x, y, z;
  PARLAB_EVERYWHERE constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
  PARLAB_EVERYWHERE constexpr dim3(uint3 v) : x(v.x), y(v.y), z(v.z) {}
  PARLAB_EVERYWHERE constexpr operator uint3() const { return {x, y, z}; }
};
