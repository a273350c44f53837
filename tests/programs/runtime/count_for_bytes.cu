#include "../show.h"

__global__ void ramp(float* x, int n) {
  if (threadIdx.x < n) x[threadIdx.x] = threadIdx.x + 1;
}

int main() {
  const int n = 8;
  float host[n] = {}, *x, *small;
  CHECK(cudaMalloc(&x, n * sizeof(float)));
  ramp<<<1, 32>>>(x, n);
  SHOW(cudaMemcpy(host, x, n, cudaMemcpyDeviceToHost));  // finding: count_for_bytes
  print("host", host, n);
  CHECK(cudaMalloc(&small, n));  // finding: count_for_bytes
  SHOW(cudaMemcpy(small, host, n * sizeof(float), cudaMemcpyHostToDevice));
  CHECK(cudaFree(x)), CHECK(cudaFree(small));
  return 0;
}
