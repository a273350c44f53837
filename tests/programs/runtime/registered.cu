#include "../show.h"

__global__ void increment(int* x) { x[threadIdx.x]++; }

int main() {
  int *host = (int*)aligned_alloc(4096, 8192), *mapped, *device = zeros<int>(4);
  for (int i = 0; i < 2048; i++) host[i] = i;
  SHOW(cudaHostRegister(host, 8192, cudaHostRegisterMapped));
  SHOW(cudaHostRegister(host, 8192, cudaHostRegisterDefault));
  SHOW(cudaHostGetDevicePointer(&mapped, host, 0));
  increment<<<1, 4>>>(mapped);
  CHECK(cudaMemcpyAsync(device, host + 2, 16, cudaMemcpyHostToDevice));
  CHECK(cudaDeviceSynchronize());
  print("host", host, 6);
  SHOW(cudaHostUnregister(host));
  SHOW(cudaHostUnregister(host));
  print_and_free("device", device, 4);
  free(host);
  return 0;
}
