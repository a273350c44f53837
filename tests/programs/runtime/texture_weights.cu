// Interpolation has weights of eight bits.
#include "../show.h"

__global__ void between(cudaTextureObject_t line, float* out) { out[threadIdx.x] = tex1D<float>(line, 0.5f + threadIdx.x * 0.0713f); }

int main() {
  float texels[2] = {0, 256}, *out = zeros<float>(14);
  cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
  cudaResourceDesc resource = {};
  resource.resType = cudaResourceTypeArray;
  CHECK(cudaMallocArray(&resource.res.array.array, &format, 2));
  SHOW(cudaMemcpyToArray(resource.res.array.array, 0, 0, texels, sizeof texels, cudaMemcpyHostToDevice));
  cudaTextureDesc how = {};
  how.addressMode[0] = cudaAddressModeClamp, how.filterMode = cudaFilterModeLinear;
  cudaTextureObject_t line;
  CHECK(cudaCreateTextureObject(&line, &resource, &how, nullptr));
  between<<<1, 14>>>(line, out);
  print_and_free("weights", out, 14);
  CHECK(cudaDestroyTextureObject(line)), CHECK(cudaFreeArray(resource.res.array.array));
  return 0;
}
