#include "../show.h"

__global__ void hello() { printf("hello from the device\n"); }

int main() {
  hello<<<1, 2>>>();
  SHOW(cudaDeviceReset());
  return 0;
}
