#include "../show.h"

__global__ void store(int* x) {
  x[threadIdx.x] = 1;  // finding: out_of_bounds
}

int main() {
  store<<<1, 4>>>(nullptr);
  SHOW(cudaGetLastError());
  SHOW(cudaDeviceSynchronize());
  return 0;
}
