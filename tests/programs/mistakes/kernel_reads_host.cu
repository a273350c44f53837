#include "../show.h"

__global__ void twice(float* out, const float* in) {
  out[threadIdx.x] = 2 * in[threadIdx.x];  // finding: host_memory_on_device
}

int main() {
  float *host = (float*)calloc(32, sizeof(float)), *out = zeros<float>(32);
  twice<<<1, 32>>>(out, host);
  SHOW(cudaDeviceSynchronize());
  SHOW(cudaFree(out));
  return 0;
}
