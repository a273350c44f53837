#include "../show.h"

__global__ void give_up() {
  __trap();  // finding: trap
}

int main() {
  int *x = zeros<int>(1), host;
  give_up<<<1, 1>>>();
  SHOW(cudaMemcpy(&host, x, sizeof host, cudaMemcpyDeviceToHost));
  CHECK(cudaStreamSynchronize(0));
  return 0;
}
