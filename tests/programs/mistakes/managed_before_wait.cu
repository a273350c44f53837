#include "../show.h"

__global__ void count(int* total) { atomicAdd(total, 1); }

int main() {
  int* total;
  CHECK(cudaMallocManaged(&total, sizeof *total));
  *total = 0;
  count<<<4, 32>>>(total);
  printf("%d\n", *total);  // finding: missing_wait
  CHECK(cudaFree(total));
  return 0;
}
