#include "../show.h"

__global__ void fetch(cudaTextureObject_t reals, cudaTextureObject_t pixels, float* out) {
  int i = threadIdx.x;
  out[i] = tex1Dfetch<float>(reals, i - 1);
  if (i < 2) out[6 + i] = tex1Dfetch<uchar4>(pixels, i).z;
}

template <class T> cudaTextureObject_t over(T* device, int count) {
  cudaResourceDesc resource = {};
  resource.resType = cudaResourceTypeLinear;
  resource.res.linear.devPtr = device;
  resource.res.linear.desc = cudaCreateChannelDesc<T>();
  resource.res.linear.sizeInBytes = count * sizeof(T);
  cudaTextureDesc how = {};
  cudaTextureObject_t texture;
  SHOW(cudaCreateTextureObject(&texture, &resource, &how, nullptr));
  return texture;
}

int main() {
  float values[4] = {1.5, 2.5, 3.5, 4.5}, *reals = upload(values, 4), *out = zeros<float>(8);
  uchar4 colours[2] = {{1, 2, 3, 4}, {5, 6, 250, 8}}, *pixels = upload(colours, 2);
  cudaTextureObject_t first = over(reals, 4), second = over(pixels, 2);
  fetch<<<1, 6>>>(first, second, out);
  print_and_free("out", out, 8);
  SHOW(cudaDestroyTextureObject(first)), SHOW(cudaDestroyTextureObject(second));
  CHECK(cudaFree(reals)), CHECK(cudaFree(pixels));
  return 0;
}
