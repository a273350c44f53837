#include "../show.h"

__managed__ int total = 5;
__device__ __managed__ float table[4];

__global__ void accumulate(float* row) {
  atomicAdd(&total, threadIdx.x);
  row[threadIdx.x] = table[threadIdx.x] + 0.5f;
}

int main() {
  printf("at first %d\n", total);
  total *= 2;
  table[2] = 7;
  accumulate<<<1, 4>>>(table);
  CHECK(cudaDeviceSynchronize());
  printf("then %d\n", total);
  print("table", table, 4);
  return 0;
}
