#include "../show.h"

__global__ void nothing() {}
__global__ void __launch_bounds__(64) bounded() {}

int main() {
  dim3 shapes[][2] = {{1, 1024}, {1, 1025}, {0, 1}, {1, 0}, {1, {32, 33}}, {1, {1, 1, 65}}, {{1, 65536}, 1}};
  for (auto& shape : shapes) {
    nothing<<<shape[0], shape[1]>>>();
    SHOW(cudaGetLastError());
  }
  bounded<<<1, 65>>>();
  SHOW(cudaGetLastError());
  SHOW(cudaDeviceSynchronize());
  return 0;
}
