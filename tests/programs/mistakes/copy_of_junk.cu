#include "../show.h"

__global__ void triple(int* x) {
  x[threadIdx.x] *= 3;  // finding: unset_memory
}

int main() {
  int host[4] = {1, 2, 3, 4}, *x;
  CHECK(cudaMalloc(&x, sizeof host));
  CHECK(cudaMemcpy(host, x, sizeof host, cudaMemcpyDeviceToHost));
  triple<<<1, 4>>>(x);
  CHECK(cudaFree(x));
  return 0;
}
