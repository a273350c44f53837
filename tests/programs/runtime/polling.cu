// A query that succeeds is as good as a wait.
#include "../show.h"

__global__ void store(int* x, int value) { *x = value; }

int main() {
  int* x;
  cudaEvent_t done;
  CHECK(cudaMallocHost(&x, sizeof *x)), CHECK(cudaEventCreate(&done));
  store<<<1, 1>>>(x, 1);
  CHECK(cudaEventRecord(done));
  while (cudaEventQuery(done) == cudaErrorNotReady) {}
  printf("%d\n", *x);
  store<<<1, 1>>>(x, 2);
  while (cudaStreamQuery(0) == cudaErrorNotReady) {}
  printf("%d\n", *x);
  CHECK(cudaFreeHost(x)), CHECK(cudaEventDestroy(done));
  return 0;
}
