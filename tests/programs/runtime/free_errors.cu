#include "../show.h"

int main() {
  int *device = zeros<int>(64), *pinned, *managed, on_host;
  CHECK(cudaMallocHost(&pinned, 64));
  CHECK(cudaMallocManaged(&managed, 64));
  SHOW(cudaFree(device + 1));    // finding: invalid_call
  SHOW(cudaFree(&on_host));      // finding: invalid_call
  SHOW(cudaFree(pinned));        // finding: invalid_call
  SHOW(cudaFreeHost(device));    // finding: invalid_call
  SHOW(cudaFreeHost(&on_host));  // finding: invalid_call
  SHOW(cudaFree(device));
  SHOW(cudaFree(device));  // finding: double_free
  SHOW(cudaFreeHost(pinned));
  SHOW(cudaFreeHost(pinned));  // finding: double_free
  SHOW(cudaFree(managed));
  return 0;
}
