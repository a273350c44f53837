// The parts of <array>, <limits> and <type_traits> that kernels use.
#pragma once

namespace std {
template <class T, size_t N> struct array {
  T elements[N];
  __device__ constexpr T& operator[](size_t index) { return elements[index]; }
  __device__ constexpr const T& operator[](size_t index) const { return elements[index]; }
  __device__ constexpr T* data() { return elements; }
  __device__ constexpr T* begin() { return elements; }
  __device__ constexpr T* end() { return elements + N; }
  __device__ constexpr const T* data() const { return elements; }
  __device__ constexpr const T* begin() const { return elements; }
  __device__ constexpr const T* end() const { return elements + N; }
  __device__ constexpr size_t size() const { return N; }
};

template <class T> struct numeric_limits;

#define PARLAB_LIMITS(T, LOWEST, MIN, MAX, EPSILON, INF, QUIET_NAN) \
  template <> struct numeric_limits<T> {                            \
    static __device__ constexpr T lowest() { return LOWEST; }       \
    static __device__ constexpr T min() { return MIN; }             \
    static __device__ constexpr T max() { return MAX; }             \
    static __device__ constexpr T epsilon() { return EPSILON; }     \
    static __device__ constexpr T infinity() { return INF; }        \
    static __device__ constexpr T quiet_NaN() { return QUIET_NAN; } \
  };
#define PARLAB_INTEGER_LIMITS(T, MIN, MAX) PARLAB_LIMITS(T, MIN, MIN, MAX, 0, 0, 0)
PARLAB_LIMITS(float, -FLT_MAX, FLT_MIN, FLT_MAX, FLT_EPSILON, INFINITY, NAN)
PARLAB_LIMITS(double, -DBL_MAX, DBL_MIN, DBL_MAX, DBL_EPSILON, INFINITY, NAN)
PARLAB_INTEGER_LIMITS(signed char, SCHAR_MIN, SCHAR_MAX)
PARLAB_INTEGER_LIMITS(unsigned char, 0, UCHAR_MAX)
PARLAB_INTEGER_LIMITS(short, SHRT_MIN, SHRT_MAX)
PARLAB_INTEGER_LIMITS(unsigned short, 0, USHRT_MAX)
PARLAB_INTEGER_LIMITS(int, INT_MIN, INT_MAX)
PARLAB_INTEGER_LIMITS(unsigned, 0, UINT_MAX)
PARLAB_INTEGER_LIMITS(long, LONG_MIN, LONG_MAX)
PARLAB_INTEGER_LIMITS(unsigned long, 0, ULONG_MAX)
PARLAB_INTEGER_LIMITS(long long, LLONG_MIN, LLONG_MAX)
PARLAB_INTEGER_LIMITS(unsigned long long, 0, ULLONG_MAX)
#undef PARLAB_INTEGER_LIMITS
#undef PARLAB_LIMITS

template <class A, class B> struct is_same { static constexpr bool value = false; };
template <class A> struct is_same<A, A> { static constexpr bool value = true; };
template <class A, class B> constexpr bool is_same_v = is_same<A, B>::value;

template <class T> struct is_floating_point { static constexpr bool value = is_same_v<T, float> || is_same_v<T, double>; };
template <class T> constexpr bool is_floating_point_v = is_floating_point<T>::value;

template <bool If, class Then, class Else> struct conditional { typedef Then type; };
template <class Then, class Else> struct conditional<false, Then, Else> { typedef Else type; };
template <bool If, class Then, class Else> using conditional_t = typename conditional<If, Then, Else>::type;

template <bool If, class T = void> struct enable_if {};
template <class T> struct enable_if<true, T> { typedef T type; };
template <bool If, class T = void> using enable_if_t = typename enable_if<If, T>::type;
}  // namespace std
