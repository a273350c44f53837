// Memory that both sides can reach suits either end of a copy.
#include "../show.h"

int main() {
  int host[2] = {1, 2}, *device = zeros<int>(2), *pinned, *managed;
  CHECK(cudaMallocHost(&pinned, 8));
  CHECK(cudaMallocManaged(&managed, 8));
  SHOW(cudaMemcpy(managed, host, 8, cudaMemcpyHostToDevice));
  SHOW(cudaMemcpy(device, managed, 8, cudaMemcpyHostToDevice));
  SHOW(cudaMemcpy(managed, device, 8, cudaMemcpyDeviceToHost));
  SHOW(cudaMemcpy(pinned, managed, 8, cudaMemcpyDeviceToDevice));
  SHOW(cudaMemcpy(pinned, host, 8, cudaMemcpyHostToDevice));
  SHOW(cudaMemcpy(host, pinned, 8, cudaMemcpyDeviceToHost));
  SHOW(cudaMemset(pinned + 1, 0, 4));
  print("pinned", pinned, 2), print("managed", managed, 2);
  CHECK(cudaFreeHost(pinned)), CHECK(cudaFree(managed)), CHECK(cudaFree(device));
  return 0;
}
