#include "../show.h"

__global__ void fill(int* x) { x[threadIdx.x] = threadIdx.x; }

int main() {
  int *managed, *device = zeros<int>(4);
  cudaStream_t stream;
  CHECK(cudaStreamCreate(&stream));
  CHECK(cudaMallocManaged(&managed, 16));
  cudaMemLocation card = {cudaMemLocationTypeDevice, 0}, host = {cudaMemLocationTypeHost, 0};
  SHOW(cudaMemAdvise(managed, 16, cudaMemAdviseSetPreferredLocation, card));
  SHOW(cudaMemPrefetchAsync(managed, 16, card, 0, stream));
  SHOW(cudaStreamAttachMemAsync(stream, managed));
  fill<<<1, 4, 0, stream>>>(managed);
  SHOW(cudaMemPrefetchAsync(managed, 16, host, 0, stream));
  SHOW(cudaMemPrefetchAsync(device, 16, card, 0, stream));
  CHECK(cudaStreamSynchronize(stream));
  print("managed", managed, 4);
  CHECK(cudaFree(managed)), CHECK(cudaFree(device)), CHECK(cudaStreamDestroy(stream));
  return 0;
}
