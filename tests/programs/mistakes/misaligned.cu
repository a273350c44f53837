#include "../show.h"

__global__ void store(char* bytes) {
  *(volatile int*)(bytes + 2) = 1;  // finding: misaligned
}

int main() {
  store<<<1, 1>>>(zeros<char>(16));
  SHOW(cudaDeviceSynchronize());
  return 0;
}
