// Textures and surfaces, for clang without a toolkit.
#pragma once

// What a texel of a type is made of.
template <class T> struct __parlab_texel;
#define PARLAB_TEXEL(TYPE, CHANNELS, CHANNEL, KIND, ...)                         \
  template <> struct __parlab_texel<TYPE> {                                      \
    static constexpr int channels = CHANNELS, bits = 8 * sizeof(CHANNEL);        \
    static constexpr cudaChannelFormatKind kind = cudaChannelFormatKind##KIND;   \
    template <class W> static PARLAB_EVERYWHERE TYPE of(const W* words) {        \
      CHANNEL c[4] = {(CHANNEL)words[0], (CHANNEL)words[1], (CHANNEL)words[2], (CHANNEL)words[3]}; \
      return {__VA_ARGS__};                                                      \
    }                                                                            \
  };
#define PARLAB_TEXELS(NAME, CHANNEL, KIND)            \
  PARLAB_TEXEL(CHANNEL, 1, CHANNEL, KIND, c[0])       \
  PARLAB_TEXEL(NAME##1, 1, CHANNEL, KIND, c[0])       \
  PARLAB_TEXEL(NAME##2, 2, CHANNEL, KIND, c[0], c[1]) \
  PARLAB_TEXEL(NAME##4, 4, CHANNEL, KIND, c[0], c[1], c[2], c[3])
PARLAB_TEXEL(char, 1, char, Signed, c[0])
PARLAB_TEXELS(char, signed char, Signed)
PARLAB_TEXELS(uchar, unsigned char, Unsigned)
PARLAB_TEXELS(short, short, Signed)
PARLAB_TEXELS(ushort, unsigned short, Unsigned)
PARLAB_TEXELS(int, int, Signed)
PARLAB_TEXELS(uint, unsigned, Unsigned)
PARLAB_TEXELS(float, float, Float)

template <class T> cudaChannelFormatDesc cudaCreateChannelDesc() {
  typedef __parlab_texel<T> texel;
  int bits = texel::bits, channels = texel::channels;
  return {bits, channels > 1 ? bits : 0, channels > 2 ? bits : 0, channels > 2 ? bits : 0, texel::kind};
}

#ifdef __CUDA__
#define PARLAB_FETCH(GEOMETRY, COORDINATE, PLACES, ...)                                                    \
  if (__parlab_texel<T>::kind == cudaChannelFormatKindFloat) {                                             \
    float w[4];                                                                                            \
    asm volatile("tex." GEOMETRY ".v4.f32." COORDINATE " {%0, %1, %2, %3}, [%4, {" PLACES "}];"            \
                 : "=f"(w[0]), "=f"(w[1]), "=f"(w[2]), "=f"(w[3]) : "l"(texture), __VA_ARGS__);            \
    return __parlab_texel<T>::of(w);                                                                       \
  }                                                                                                        \
  int w[4];                                                                                                \
  asm volatile("tex." GEOMETRY ".v4.s32." COORDINATE " {%0, %1, %2, %3}, [%4, {" PLACES "}];"              \
               : "=r"(w[0]), "=r"(w[1]), "=r"(w[2]), "=r"(w[3]) : "l"(texture), __VA_ARGS__);              \
  return __parlab_texel<T>::of(w);
#define PARLAB_TEXTURE(NAME, ...) template <class T> PARLAB_BUILTIN T NAME(cudaTextureObject_t texture, __VA_ARGS__)
PARLAB_TEXTURE(tex1Dfetch, int x) { PARLAB_FETCH("1d", "s32", "%5", "r"(x)) }
PARLAB_TEXTURE(tex1D, float x) { PARLAB_FETCH("1d", "f32", "%5", "f"(x)) }
PARLAB_TEXTURE(tex2D, float x, float y) { PARLAB_FETCH("2d", "f32", "%5, %6", "f"(x), "f"(y)) }
PARLAB_TEXTURE(tex3D, float x, float y, float z) { PARLAB_FETCH("3d", "f32", "%5, %6, %7, %7", "f"(x), "f"(y), "f"(z)) }
PARLAB_TEXTURE(texCubemap, float x, float y, float z) { PARLAB_FETCH("cube", "f32", "%5, %6, %7, %7", "f"(x), "f"(y), "f"(z)) }
PARLAB_TEXTURE(tex1DLayered, float x, int layer) { PARLAB_FETCH("a1d", "f32", "%5, %6", "r"(layer), "f"(x)) }
PARLAB_TEXTURE(tex2DLayered, float x, float y, int layer) { PARLAB_FETCH("a2d", "f32", "%5, %6, %7, %7", "r"(layer), "f"(x), "f"(y)) }

// An instruction has its size and its mode in its name.
#define PARLAB_BY_MODE(BEFORE, AFTER, ...)                                             \
  if (mode == cudaBoundaryModeZero) asm volatile(BEFORE ".zero " AFTER __VA_ARGS__);   \
  if (mode == cudaBoundaryModeClamp) asm volatile(BEFORE ".clamp " AFTER __VA_ARGS__); \
  if (mode == cudaBoundaryModeTrap) asm volatile(BEFORE ".trap " AFTER __VA_ARGS__);
#define PARLAB_BY_SIZE(OPERATION, SCALAR, PAIR, QUAD, ...)                          \
  if (sizeof(T) == 1) { PARLAB_BY_MODE(OPERATION ".b8", SCALAR, __VA_ARGS__) }      \
  if (sizeof(T) == 2) { PARLAB_BY_MODE(OPERATION ".b16", SCALAR, __VA_ARGS__) }     \
  if (sizeof(T) == 4) { PARLAB_BY_MODE(OPERATION ".b32", SCALAR, __VA_ARGS__) }     \
  if (sizeof(T) == 8) { PARLAB_BY_MODE(OPERATION ".v2.b32", PAIR, __VA_ARGS__) }    \
  if (sizeof(T) == 16) { PARLAB_BY_MODE(OPERATION ".v4.b32", QUAD, __VA_ARGS__) }
template <class T> PARLAB_BUILTIN T surf2Dread(cudaSurfaceObject_t surface, int x, int y, cudaSurfaceBoundaryMode mode = cudaBoundaryModeTrap) {
  unsigned w[4];
  PARLAB_BY_SIZE("suld.b.2d", "{%0}, [%4, {%5, %6}];", "{%0, %1}, [%4, {%5, %6}];", "{%0, %1, %2, %3}, [%4, {%5, %6}];",
                 : "=r"(w[0]), "=r"(w[1]), "=r"(w[2]), "=r"(w[3]) : "l"(surface), "r"(x), "r"(y))
  T texel;
  __builtin_memcpy(&texel, w, sizeof texel);
  return texel;
}
template <class T> PARLAB_BUILTIN void surf2Dread(T* texel, cudaSurfaceObject_t surface, int x, int y, cudaSurfaceBoundaryMode mode = cudaBoundaryModeTrap) {
  *texel = surf2Dread<T>(surface, x, y, mode);
}
template <class T> PARLAB_BUILTIN void surf2Dwrite(T texel, cudaSurfaceObject_t surface, int x, int y, cudaSurfaceBoundaryMode mode = cudaBoundaryModeTrap) {
  unsigned w[4] = {};
  __builtin_memcpy(w, &texel, sizeof texel);
  PARLAB_BY_SIZE("sust.b.2d", "[%4, {%5, %6}], {%0};", "[%4, {%5, %6}], {%0, %1};", "[%4, {%5, %6}], {%0, %1, %2, %3};",
                 : : "r"(w[0]), "r"(w[1]), "r"(w[2]), "r"(w[3]), "l"(surface), "r"(x), "r"(y) : "memory")
}
#endif
