#include "../show.h"

__global__ void square(int* x) { x[threadIdx.x] *= x[threadIdx.x]; }

int main() {
  const int parts = 4, each = 256, n = parts * each;
  int *host, *device = zeros<int>(n);
  CHECK(cudaHostAlloc(&host, n * sizeof(int), cudaHostAllocDefault));
  cudaStream_t streams[parts];
  for (int part = 0; part < parts; part++) {
    CHECK(cudaStreamCreate(&streams[part]));
    int first = part * each, bytes = each * sizeof(int);
    // The host fills one part while the earlier ones, on the same page, are under way.
    for (int i = first; i < first + each; i++) host[i] = i;
    CHECK(cudaMemcpyAsync(device + first, host + first, bytes, cudaMemcpyHostToDevice, streams[part]));
    square<<<1, each, 0, streams[part]>>>(device + first);
    CHECK(cudaMemcpyAsync(host + first, device + first, bytes, cudaMemcpyDeviceToHost, streams[part]));
  }
  for (int part = 0; part < parts; part++) {
    CHECK(cudaStreamSynchronize(streams[part]));
    print("part", host + part * each, 3);
    CHECK(cudaStreamDestroy(streams[part]));
  }
  CHECK(cudaFreeHost(host)), CHECK(cudaFree(device));
  return 0;
}
