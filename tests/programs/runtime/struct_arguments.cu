#include "../show.h"

struct Matrix {
  char tag;
  double scale;
  int width;
  float* cells;
  short offsets[5];
  __device__ float& at(int row, int column) const { return cells[row * width + column]; }
  size_t bytes() const { return width * width * sizeof(float); }
};
struct Empty {};

__global__ void fill(bool flag, Matrix m, Empty, char letter, float4 bias, long long large) {
  m.at(threadIdx.y, threadIdx.x) = m.scale * m.offsets[threadIdx.x + 2 * threadIdx.y] + bias.w + flag + letter - m.tag + (large >> 40);
}

int main() {
  Matrix m = {'a', 0.5, 2, zeros<float>(4), {2, 4, 6, 8, 10}};
  fill<<<1, dim3(2, 2)>>>(true, m, Empty(), 'c', make_float4(0, 0, 0, 100), 1000LL << 40);
  printf("%zu bytes\n", m.bytes());
  print_and_free("cells", m.cells, 4);
  return 0;
}
