#include "../show.h"

int main() {
  int *in, *out, *device = zeros<int>(4);
  cudaStream_t first, second;
  CHECK(cudaStreamCreate(&first)), CHECK(cudaStreamCreate(&second));
  CHECK(cudaMallocHost(&in, 16));
  CHECK(cudaMallocHost(&out, 16));
  in[1] = 7;
  CHECK(cudaMemcpyAsync(device, in, 16, cudaMemcpyHostToDevice, first));
  printf("reading is safe: %d\n", in[1]);
  in[1] = 8;  // finding: missing_wait
  CHECK(cudaMemcpyAsync(out, device, 16, cudaMemcpyDeviceToHost, first));
  CHECK(cudaStreamSynchronize(second));
  printf("%d\n", out[1]);  // finding: missing_wait
  CHECK(cudaFreeHost(in)), CHECK(cudaFreeHost(out)), CHECK(cudaFree(device));
  return 0;
}
