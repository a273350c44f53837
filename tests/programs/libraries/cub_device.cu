#include <cub/device/device_reduce.cuh>
#include <vector>
#include "../show.h"

int main() {
  const int n = 30000;
  std::vector<int> host(n);
  for (int i = 0; i < n; i++) host[i] = i * 31 % 977;
  int *in = upload(host.data(), n), *out = zeros<int>(1);
  size_t bytes;
  CHECK(cub::DeviceReduce::Max(nullptr, bytes, in, out, n));
  char* scratch = zeros<char>(bytes);
  SHOW(cub::DeviceReduce::Max(scratch, bytes, in, out, n));
  print_and_free("largest", out, 1);
  CHECK(cudaFree(in)), CHECK(cudaFree(scratch));
  return 0;
}
