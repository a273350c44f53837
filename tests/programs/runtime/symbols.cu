#include "../show.h"

__constant__ float weights[3];
__device__ int counter = 10;
static __device__ double results[3];

__global__ void weigh() {
  results[threadIdx.x] = weights[threadIdx.x] * 2;
  atomicAdd(&counter, 1);
}

int main() {
  float host[3] = {1, 2, 3}, last = 9;
  double out[3];
  int count, *address;
  size_t bytes;
  SHOW(cudaMemcpyToSymbol(weights, host, sizeof host));
  SHOW(cudaMemcpyToSymbolAsync(weights, &last, sizeof last, 2 * sizeof(float)));
  weigh<<<1, 3>>>();
  SHOW(cudaMemcpyFromSymbol(out, results, sizeof out));
  SHOW(cudaGetSymbolSize(&bytes, results));
  SHOW(cudaGetSymbolAddress((void**)&address, counter));
  SHOW(cudaMemcpy(&count, address, sizeof count, cudaMemcpyDeviceToHost));
  print("results", out, 3);
  printf("%zu bytes, count %d\n", bytes, count);
  SHOW(cudaMemcpyFromSymbolAsync(&last, weights, sizeof last, sizeof(float)));
  CHECK(cudaDeviceSynchronize());
  printf("%g\n", last);
  return 0;
}
