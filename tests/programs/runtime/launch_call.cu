#include "../show.h"

__global__ void scale(float* x, float by) { x[threadIdx.x] *= by; }
void not_a_kernel() {}

int main() {
  float host[3] = {1, 2, 3}, *x = upload(host, 3), by = 1.5f;
  void* arguments[] = {&x, &by};
  SHOW(cudaLaunchKernel((void*)scale, 1, 3, arguments, 0, 0));
  SHOW(cudaLaunchKernel((void*)scale, 1, 5000, arguments, 0, 0));
  SHOW(cudaLaunchKernel((void*)not_a_kernel, 1, 1, arguments, 0, 0));
  print_and_free("x", x, 3);
  return 0;
}
