#include "../show.h"

__host__ __device__ __noinline__ unsigned steps_to_one(unsigned n) {
  unsigned steps = 0;
  for (; n > 1 && steps < 40; steps++) n = n % 2 ? 3 * n + 1 : n / 2;
  return steps;
}

__global__ void fill(unsigned* x, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) x[i] = steps_to_one(i % 1000) + i % 7;
  if (i == 123456) printf("thread %d has %u\n", i, x[i]);
}

__global__ void add_again(unsigned* x, const unsigned* term, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n)
    for (int k = 0; k < 3; k++) x[i] += *term;
}

__global__ void tally(const unsigned* x, int n, unsigned* bins, unsigned* total) {
  __shared__ unsigned own[64];
  if (threadIdx.x < 64) own[threadIdx.x] = 0;
  __syncthreads();
  unsigned sum = 0;
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x)
    sum += x[i], atomicAdd(&own[x[i] % 64], 1);
  for (int distance = 16; distance > 0; distance /= 2) sum += __shfl_down_sync(~0u, sum, distance);
  if (threadIdx.x % 32 == 0) atomicAdd(total, sum);
  __syncthreads();
  if (threadIdx.x < 64) atomicAdd(&bins[threadIdx.x], own[threadIdx.x]);
}

int main() {
  int n = 400009;
  unsigned two = 2, *x = zeros<unsigned>(n), *term = upload(&two, 1), *bins = zeros<unsigned>(64), *total = zeros<unsigned>(1);
  fill<<<(n + 191) / 192, 192>>>(x, n);
  // A block for each element, where a thread for each was meant.
  for (int round = 0; round < 3; round++) add_again<<<n, 512>>>(x, term, n);
  tally<<<264, 256>>>(x, n, bins, total);
  auto element = [](int i) { return steps_to_one(i % 1000) + i % 7 + 18; };
  unsigned counts[64] = {}, sum = 0;
  for (int i = 0; i < n; i++) counts[element(i) % 64]++, sum += element(i);
  expect_and_free("x", x, n, element);
  expect_and_free("bins", bins, 64, [&](int bin) { return counts[bin]; });
  expect_and_free("total", total, 1, [&](int) { return sum; });
  CHECK(cudaFree(term));
  return 0;
}
