#include "../show.h"

int main() {
  int* counts = zeros<int>(8);
  printf("before\n");
  fflush(stdout);
  printf("%d\n", counts[3]);  // finding: device_memory_on_host
  return 0;
}
