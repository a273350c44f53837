#include "../show.h"

int main() {
  for (int round = 0; round < 3; round++) {
    float* scratch;
    CHECK(cudaMalloc(&scratch, 400));  // finding: leak
  }
  printf("done\n");
  return 0;
}
