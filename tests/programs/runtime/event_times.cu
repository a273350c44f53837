#include "../show.h"

__global__ void spin(long long cycles) {
  for (long long start = clock64(); clock64() - start < cycles;) {}
}

int main() {
  cudaEvent_t start, stop, untimed;
  float milliseconds;
  CHECK(cudaEventCreate(&start)), CHECK(cudaEventCreateWithFlags(&stop, cudaEventBlockingSync));
  CHECK(cudaEventCreateWithFlags(&untimed, cudaEventDisableTiming));
  SHOW(cudaEventQuery(start));
  SHOW(cudaEventSynchronize(start));
  SHOW(cudaEventElapsedTime(&milliseconds, start, stop));
  CHECK(cudaEventRecord(start));
  spin<<<1, 1>>>(100000);
  CHECK(cudaEventRecord(untimed)), CHECK(cudaEventRecord(stop)), CHECK(cudaEventSynchronize(stop));
  SHOW(cudaEventElapsedTime(&milliseconds, start, untimed));
  SHOW(cudaEventElapsedTime(&milliseconds, start, stop));
  printf("time passed: %d\n", milliseconds > 0);
  SHOW(cudaEventElapsedTime(&milliseconds, stop, start));
  printf("backwards: %d\n", milliseconds < 0);
  SHOW(cudaEventCreateWithFlags(&untimed, 64));
  SHOW(cudaEventRecord(nullptr));
  CHECK(cudaEventDestroy(start)), CHECK(cudaEventDestroy(stop));
  return 0;
}
