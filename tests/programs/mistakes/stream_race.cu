#include "../show.h"

__global__ void fill(int* x) { x[threadIdx.x] = 1; }

int main() {
  int host[4], *x;
  cudaStream_t apart;
  CHECK(cudaMalloc(&x, sizeof host));
  CHECK(cudaStreamCreateWithFlags(&apart, cudaStreamNonBlocking));
  fill<<<1, 4, 0, apart>>>(x);
  CHECK(cudaMemcpy(host, x, sizeof host, cudaMemcpyDeviceToHost));  // finding: stream_race
  CHECK(cudaFree(x));
  return 0;
}
