#include "../show.h"

__global__ void look_up(const int* table, int* out) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i] = table[i == 700001 ? 100 : i % 100];  // finding: out_of_bounds
}

int main() {
  int *table = zeros<int>(100), *out = zeros<int>(1 << 20);
  look_up<<<4096, 256>>>(table, out);
  CHECK(cudaFree(table)), CHECK(cudaFree(out));
  return 0;
}
