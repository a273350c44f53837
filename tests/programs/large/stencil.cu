#include <vector>
#include "../show.h"

__global__ void warm(float* plate, int width, int height) {
  int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x < width && y < height) plate[y * width + x] = (x * 7 + y * 13) % 101;
}

__host__ __device__ float mean_around(const float* from, int x, int y, int width, int height) {
  float left = from[y * width + max(x - 1, 0)], right = from[y * width + min(x + 1, width - 1)];
  float above = y > 0 ? from[(y - 1) * width + x] : 100, below = y + 1 < height ? from[(y + 1) * width + x] : 0;
  return (left + right + above + below) / 4;
}

__global__ void spread(const float* from, float* to, int width, int height) {
  int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x < width && y < height) to[y * width + x] = mean_around(from, x, y, width, height);
}

__global__ void transpose(const float* from, double* to, int width, int height) {
  __shared__ float tile[32][33];
  int x = blockIdx.x * 32, y = blockIdx.y * 32, i = threadIdx.x;
  for (int j = threadIdx.y; j < 32; j += blockDim.y)
    if (x + i < width && y + j < height) tile[j][i] = from[(y + j) * width + x + i];
  __syncthreads();
  for (int j = threadIdx.y; j < 32; j += blockDim.y)
    if (x + j < width && y + i < height) to[(x + j) * height + y + i] = tile[i][j];
}

int main() {
  int width = 1001, height = 333;
  float *a = zeros<float>(width * height), *b = zeros<float>(width * height);
  warm<<<dim3(101, 48), dim3(10, 7)>>>(a, width, height);
  for (int step = 0; step < 2; step++) {
    spread<<<dim3(63, 21), dim3(16, 16)>>>(a, b, width, height);
    spread<<<dim3(1001, 333), 1>>>(b, a, width, height);
  }
  double* turned = zeros<double>(width * height);
  transpose<<<dim3(32, 11), dim3(32, 8)>>>(a, turned, width, height);
  std::vector<float> plate(width * height), next(width * height);
  for (int i = 0; i < width * height; i++) plate[i] = (i % width * 7 + i / width * 13) % 101;
  for (int step = 0; step < 4; step++, plate.swap(next))
    for (int i = 0; i < width * height; i++) next[i] = mean_around(plate.data(), i % width, i / width, width, height);
  expect_and_free("turned", turned, width * height, [&](int i) { return plate[i % height * width + i / height]; });
  CHECK(cudaFree(a)), CHECK(cudaFree(b));
  return 0;
}
