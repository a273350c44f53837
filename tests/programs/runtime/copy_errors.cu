#include "../show.h"

int main() {
  static int host[1 << 12];
  int *device = zeros<int>(1000), *gone = zeros<int>(4);
  SHOW(cudaMemcpy(device, host, 4004, cudaMemcpyHostToDevice));        // finding: out_of_bounds
  SHOW(cudaMemcpy(host, device + 999, 8, cudaMemcpyDeviceToHost));     // finding: out_of_bounds
  SHOW(cudaMemcpy(nullptr, host, 4, cudaMemcpyHostToDevice));          // finding: invalid_call
  SHOW(cudaMemcpy(nullptr, device, 4, cudaMemcpyDeviceToHost));        // finding: invalid_call
  SHOW(cudaMemcpy(device, host, 4, (cudaMemcpyKind)7));
  SHOW(cudaMemset(device, 0, 4004));  // finding: out_of_bounds
  SHOW(cudaMemset(host, 0, 4));       // finding: invalid_call
  CHECK(cudaFree(gone));
  SHOW(cudaMemcpy(gone, host, 4, cudaMemcpyHostToDevice));  // finding: use_after_free
  SHOW(cudaFree(device));
  return 0;
}
