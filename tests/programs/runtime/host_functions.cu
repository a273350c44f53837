#include "../show.h"

__global__ void twice(int* x) { *x *= 2; }
void add_one(void* x) { ++*(int*)x; }
void report(cudaStream_t, cudaError_t status, void* x) { printf("status %d, value %d\n", status, *(int*)x); }

int main() {
  int* x;
  cudaStream_t stream;
  CHECK(cudaMallocHost(&x, sizeof *x)), CHECK(cudaStreamCreate(&stream));
  *x = 5;
  twice<<<1, 1, 0, stream>>>(x);
  CHECK(cudaLaunchHostFunc(stream, add_one, x));
  twice<<<1, 1, 0, stream>>>(x);
  CHECK(cudaStreamAddCallback(stream, report, x, 0));
  CHECK(cudaStreamSynchronize(stream));
  CHECK(cudaFreeHost(x)), CHECK(cudaStreamDestroy(stream));
  return 0;
}
