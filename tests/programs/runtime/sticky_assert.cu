#include <cassert>
#include "../show.h"

__global__ void insist(int limit) {
  assert(threadIdx.x < limit);  // finding: assertion_failed
}

int main() {
  int *x = zeros<int>(1), host, count;
  cudaStream_t stream;
  cudaEvent_t event;
  insist<<<1, 4>>>(3);
  SHOW(cudaDeviceSynchronize());
  SHOW(cudaGetLastError());
  SHOW(cudaPeekAtLastError());
  SHOW(cudaDeviceSynchronize());
  SHOW(cudaMemcpy(&host, x, sizeof host, cudaMemcpyDeviceToHost));
  SHOW(cudaMemset(x, 0, sizeof host));
  SHOW(cudaStreamCreate(&stream));
  SHOW(cudaEventCreate(&event));
  SHOW(cudaGetDeviceCount(&count));
  SHOW(cudaGetDevice(&count));
  SHOW(cudaDeviceGetAttribute(&count, cudaDevAttrWarpSize, 0));
  insist<<<1, 1>>>(3);
  SHOW(cudaGetLastError());
  SHOW(cudaFree(x));
  SHOW(cudaMalloc(&x, 4));
  return 0;
}
