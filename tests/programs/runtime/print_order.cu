// A kernel's output appears when the host waits.
#include "../show.h"

__global__ void say(int round) { printf("round %d, thread %d, %5.2f %s\n", round, threadIdx.x, round / 4.0, "text"); }

int main() {
  int* value = zeros<int>(1);
  int copy;
  say<<<1, 3>>>(1);
  printf("launched\n");
  CHECK(cudaDeviceSynchronize());
  printf("waited for the device\n");
  say<<<1, 1>>>(2);
  CHECK(cudaMemcpy(&copy, value, sizeof copy, cudaMemcpyDeviceToHost));
  printf("copied\n");
  say<<<1, 1>>>(3);
  CHECK(cudaStreamSynchronize(0));
  printf("waited for the stream\n");
  CHECK(cudaFree(value));
  return 0;
}
