#include "../show.h"

__global__ void ones(int* x) { x[threadIdx.x] = 1; }

int main() {
  int* x = zeros<int>(2048);
  ones<<<1, 2048>>>(x);  // finding: unchecked_error
  CHECK(cudaDeviceSynchronize());
  print_and_free("x", x, 2);
  return 0;
}
