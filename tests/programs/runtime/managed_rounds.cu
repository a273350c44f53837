#include "../show.h"

__global__ void add(int n, const float* x, float* y) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += blockDim.x * gridDim.x) y[i] += x[i];
}

int main() {
  const int n = 5000;
  float *x, *y;
  CHECK(cudaMallocManaged(&x, n * sizeof(float)));
  CHECK(cudaMallocManaged(&y, n * sizeof(float)));
  for (int i = 0; i < n; i++) x[i] = 1, y[i] = i;
  for (int round = 0; round < 3; round++) {
    add<<<4, 128>>>(n, x, y);
    // The kernel only reads `x`, so the host may too.
    printf("x ends in %g\n", x[n - 1]);
    CHECK(cudaDeviceSynchronize());
    print("y", y + n - 2, 2);
    x[n - 1] *= 10;
  }
  CHECK(cudaFree(x)), CHECK(cudaFree(y));
  return 0;
}
