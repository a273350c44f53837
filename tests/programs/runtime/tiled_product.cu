#include <vector>
#include "../show.h"

constexpr int TILE = 16, SIDE = 50;

__global__ void product(const float* a, const float* b, float* c) {
  __shared__ float left[TILE][TILE], right[TILE][TILE];
  int x = threadIdx.x, y = threadIdx.y, row = blockIdx.y * TILE + y, column = blockIdx.x * TILE + x;
  float sum = 0;
  for (int k = 0; k < SIDE; k += TILE) {
    left[y][x] = row < SIDE && k + x < SIDE ? a[row * SIDE + k + x] : 0;
    right[y][x] = column < SIDE && k + y < SIDE ? b[(k + y) * SIDE + column] : 0;
    __syncthreads();
    for (int i = 0; i < TILE; i++) sum += left[y][i] * right[i][x];
    __syncthreads();
  }
  if (row < SIDE && column < SIDE) c[row * SIDE + column] = sum;
}

int main() {
  std::vector<float> host(SIDE * SIDE);
  for (int i = 0; i < SIDE * SIDE; i++) host[i] = i % 7 - 3;
  float *a = upload(host.data(), SIDE * SIDE), *c = zeros<float>(SIDE * SIDE);
  product<<<dim3(4, 4), dim3(TILE, TILE)>>>(a, a, c);
  CHECK(cudaMemcpy(host.data(), c, SIDE * SIDE * sizeof(float), cudaMemcpyDeviceToHost));
  print("first", host.data(), 6), print("last", &host[SIDE * SIDE - 6], 6);
  CHECK(cudaFree(a)), CHECK(cudaFree(c));
  return 0;
}
