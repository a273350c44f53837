#include "../show.h"

__global__ void fill(int* x) { x[threadIdx.x] = 3 * threadIdx.x; }

int main() {
  cudaStream_t stream;
  int *device, host[4];
  CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  SHOW(cudaMallocAsync(&device, sizeof host, stream));
  fill<<<1, 4, 0, stream>>>(device);
  SHOW(cudaMemcpyAsync(host, device, sizeof host, cudaMemcpyDeviceToHost, stream));
  SHOW(cudaFreeAsync(device, stream));
  CHECK(cudaStreamSynchronize(stream)), CHECK(cudaStreamDestroy(stream));
  print("host", host, 4);
  return 0;
}
