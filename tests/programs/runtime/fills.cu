#include "../show.h"

int main() {
  unsigned char* bytes = zeros<unsigned char>(12);
  SHOW(cudaMemset(bytes + 1, 0x1ff, 3));
  SHOW(cudaMemsetAsync(bytes + 6, 7, 2));
  SHOW(cudaMemset(bytes, 1, 0));
  SHOW(cudaMemset2D(bytes + 8, 2, 9, 1, 2));
  print_and_free("bytes", bytes, 12);
  return 0;
}
