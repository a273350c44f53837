#include "../show.h"

__global__ void hello() { printf("hello from the device\n"); }

int main() {
  hello<<<1, 1>>>();  // finding: missing_wait
  printf("hello from the host\n");
  return 0;
}
