#include "../show.h"

__global__ void negate(int* x) { x[threadIdx.x] = -x[threadIdx.x]; }

int main() {
  SHOW(cudaSetDeviceFlags(cudaDeviceMapHost));
  int *host, *device, ordinary;
  SHOW(cudaHostAlloc(&host, 16, cudaHostAllocMapped));
  for (int i = 0; i < 4; i++) host[i] = i + 1;
  SHOW(cudaHostGetDevicePointer(&device, host + 1, 0));
  printf("one address: %d\n", device == host + 1);
  negate<<<1, 3>>>(device);
  CHECK(cudaDeviceSynchronize());
  print("host", host, 4);
  SHOW(cudaHostGetDevicePointer(&device, &ordinary, 0));
  CHECK(cudaFreeHost(host));
  return 0;
}
