#include "../show.h"

int main() {
  int* values;
  CHECK(cudaMallocManaged(&values, 16));
  CHECK(cudaFree(values));
  printf("%d\n", values[2]);  // finding: use_after_free
  return 0;
}
