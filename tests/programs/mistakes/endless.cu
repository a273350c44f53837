#include "../show.h"

__global__ void count_down(unsigned* x) {
  if (blockIdx.x == 0)
    for (unsigned i = 10; *x != 1; i -= 2) *x = i;  // finding: endless_loop
}

int main() {
  printf("before\n");
  count_down<<<100, 1>>>(zeros<unsigned>(1));
  printf("after\n");
  return 0;
}
