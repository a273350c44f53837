#include "../show.h"

__global__ void ones(float* x, int n) {
  if (threadIdx.x < n) x[threadIdx.x] = 1;
}

int main() {
  int n = 100;
  float* x;
  CHECK(cudaMallocManaged(&x, n));  // finding: count_for_bytes
  ones<<<1, 128>>>(x, n);
  SHOW(cudaDeviceSynchronize());
  CHECK(cudaFree(x));
  return 0;
}
