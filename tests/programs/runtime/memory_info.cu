#include "../show.h"

int main() {
  size_t before, during, after, total;
  char* block;
  CHECK(cudaMemGetInfo(&before, &total));
  CHECK(cudaMalloc(&block, 32 << 20));
  CHECK(cudaMemGetInfo(&during, &total));
  CHECK(cudaFree(block));
  CHECK(cudaMemGetInfo(&after, &total));
  printf("took %zu MiB, gave back %zu, within the total: %d\n", (before - during) >> 20, (after - during) >> 20, after <= total);
  return 0;
}
