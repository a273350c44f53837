#include "../show.h"

template <class T> struct Gain { static constexpr int value = 1; };
template <> struct Gain<float> { static constexpr int value = 7; };

template <class T, int Step> __global__ void ramp(T* x) { x[threadIdx.x] = threadIdx.x * Step * Gain<T>::value; }
template <class F> __global__ void for_each(F f) { f(threadIdx.x); }
namespace {
__global__ void overloaded(int* x) { x[0] = -1; }
__global__ void overloaded(float* x) { x[0] = -2; }
}  // namespace
static __global__ void hidden(int* x) { x[1] = -3; }

void shift(int* x, int by) {
  for_each<<<1, 4>>>([=] __device__(int i) { x[i] += by; });
}

int main() {
  int* whole = zeros<int>(4);
  float* real = zeros<float>(4);
  ramp<int, 2><<<1, 4>>>(whole);
  ramp<float, 3><<<1, 4>>>(real);
  overloaded<<<1, 1>>>(whole), overloaded<<<1, 1>>>(real), hidden<<<1, 1>>>(whole);
  shift(whole, 100);
  print_and_free("whole", whole, 4), print_and_free("real", real, 4);
  return 0;
}
