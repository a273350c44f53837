// Each thread of the host has its own last error.
#include <thread>
#include "../show.h"

__global__ void store(int* x, int value) { *x = value; }

int main() {
  int *x = zeros<int>(4), failed[4];
  std::thread threads[4];
  for (int i = 0; i < 4; i++)
    threads[i] = std::thread([=, &failed] {
      store<<<1, i == 2 ? 5000 : 1, 0, cudaStreamPerThread>>>(x + i, i + 1);
      CHECK(cudaStreamSynchronize(cudaStreamPerThread));
      failed[i] = cudaGetLastError() != cudaSuccess;
    });
  for (auto& thread : threads) thread.join();
  SHOW(cudaGetLastError());
  print("failed", failed, 4), print_and_free("x", x, 4);
  return 0;
}
