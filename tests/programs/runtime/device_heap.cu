#include "../show.h"

__global__ void take(int** slot, size_t bytes) {
  *slot = (int*)malloc(bytes);
  if (*slot) **slot = 17;
}
__global__ void give_back(int** slot) {
  printf("%d\n", *slot ? **slot : -1);
  free(*slot);
}

int main() {
  size_t bytes;
  CHECK(cudaDeviceGetLimit(&bytes, cudaLimitMallocHeapSize));
  printf("heap %zu\n", bytes);
  SHOW(cudaDeviceSetLimit(cudaLimitMallocHeapSize, 64 << 20));
  SHOW(cudaDeviceSetLimit(cudaLimitStackSize, 4096));
  CHECK(cudaDeviceGetLimit(&bytes, cudaLimitStackSize));
  printf("stack %zu\n", bytes);
  int** slot = zeros<int*>(1);
  for (size_t megabytes : {20, 200}) {
    take<<<1, 1>>>(slot, megabytes << 20);
    give_back<<<1, 1>>>(slot);
    CHECK(cudaDeviceSynchronize());
  }
  CHECK(cudaFree(slot));
  return 0;
}
