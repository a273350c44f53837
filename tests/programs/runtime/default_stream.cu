// The default stream waits for ordinary streams, and they for it.
#include "../show.h"

__global__ void append(int* x, int digit) { *x = *x * 10 + digit; }

int main() {
  cudaStream_t first, second;
  CHECK(cudaStreamCreate(&first)), CHECK(cudaStreamCreate(&second));
  int* x = zeros<int>(1);
  append<<<1, 1, 0, first>>>(x, 1);
  append<<<1, 1>>>(x, 2);
  append<<<1, 1, 0, second>>>(x, 3);
  append<<<1, 1, 0, cudaStreamLegacy>>>(x, 4);
  append<<<1, 1, 0, cudaStreamPerThread>>>(x, 5);
  print_and_free("x", x, 1);
  CHECK(cudaStreamDestroy(first)), CHECK(cudaStreamDestroy(second));
  return 0;
}
