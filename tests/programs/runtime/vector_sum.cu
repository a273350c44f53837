#include <vector>
#include "../show.h"

__global__ void add(const float* a, const float* b, float* sum, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) sum[i] = a[i] + b[i];
}

int main() {
  const int n = 1 << 20;
  std::vector<float> a(n), b(n), sum(n);
  for (int i = 0; i < n; i++) a[i] = i, b[i] = 2 * i;
  float *on_a = upload(a.data(), n), *on_b = upload(b.data(), n), *on_sum;
  CHECK(cudaMalloc(&on_sum, n * sizeof(float)));
  add<<<(n + 255) / 256, 256>>>(on_a, on_b, on_sum, n);
  CHECK(cudaMemcpy(sum.data(), on_sum, n * sizeof(float), cudaMemcpyDeviceToHost));
  int wrong = 0;
  for (int i = 0; i < n; i++) wrong += sum[i] != 3.0f * i;
  printf("%d wrong of %d\n", wrong, n);
  for (float* buffer : {on_a, on_b, on_sum}) CHECK(cudaFree(buffer));
  return wrong != 0;
}
