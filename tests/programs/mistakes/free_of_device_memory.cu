#include "../show.h"

int main() {
  int* values;
  CHECK(cudaMalloc(&values, 16));
  free(values);  // finding: device_memory_on_host
  return 0;
}
