#include "../show.h"

__global__ void last_word(int* out, int words) {
  extern __shared__ int room[];
  room[words - 1] = words;
  *out = room[words - 1];
}

int main() {
  int* out = zeros<int>(2);
  last_word<<<1, 1, 48 << 10>>>(out, 12 << 10);
  SHOW(cudaGetLastError());
  last_word<<<1, 1, 100 << 10>>>(out + 1, 25 << 10);
  SHOW(cudaGetLastError());
  SHOW(cudaFuncSetAttribute(last_word, cudaFuncAttributeMaxDynamicSharedMemorySize, 300 << 10));
  SHOW(cudaFuncSetAttribute(last_word, cudaFuncAttributeMaxDynamicSharedMemorySize, 100 << 10));
  SHOW(cudaFuncSetAttribute(last_word, cudaFuncAttributePreferredSharedMemoryCarveout, 50));
  last_word<<<1, 1, 100 << 10>>>(out + 1, 25 << 10);
  SHOW(cudaGetLastError());
  print_and_free("out", out, 2);
  return 0;
}
