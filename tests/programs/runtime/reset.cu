// A reset frees everything, and the variables start afresh.
#include "../show.h"

__device__ int generation = 1;
__global__ void next() { printf("generation %d\n", generation++); }

int main() {
  zeros<int>(100);
  for (int round = 0; round < 2; round++) {
    next<<<1, 1>>>(), next<<<1, 1>>>();
    CHECK(cudaDeviceSynchronize());
    SHOW(cudaDeviceReset());
  }
  print_and_free("fresh", zeros<int>(2), 2);
  return 0;
}
