// A volume, layers, and the six faces of a cube.
#include "../show.h"

__global__ void look(cudaTextureObject_t volume, cudaTextureObject_t layers, cudaTextureObject_t cube, float* out) {
  int i = threadIdx.x;
  float sign = i % 2 ? -1 : 1;
  out[i] = tex3D<float>(volume, 1, 0.75f, i + 0.25f);
  out[6 + i] = tex2DLayered<float>(layers, 1.5f, 0.5f, i + 1);
  out[12 + i] = texCubemap<float>(cube, i / 2 == 0 ? sign : 0.5f, i / 2 == 1 ? sign : -0.5f, i / 2 == 2 ? sign : 0.5f);
}

cudaTextureObject_t make(cudaArray_t* array, unsigned flags) {
  float texels[24];
  for (int i = 0; i < 24; i++) texels[i] = i;
  cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
  cudaMemcpy3DParms copy = {};
  copy.extent = make_cudaExtent(2, 2, 6);
  SHOW(cudaMalloc3DArray(array, &format, copy.extent, flags));
  copy.srcPtr = make_cudaPitchedPtr(texels, 2 * sizeof(float), 2, 2);
  copy.dstArray = *array, copy.kind = cudaMemcpyHostToDevice;
  CHECK(cudaMemcpy3D(&copy));
  cudaResourceDesc resource = {};
  resource.resType = cudaResourceTypeArray, resource.res.array.array = *array;
  cudaTextureDesc how = {};
  how.filterMode = cudaFilterModeLinear, how.normalizedCoords = flags == cudaArrayCubemap;
  for (auto& mode : how.addressMode) mode = cudaAddressModeClamp;
  cudaTextureObject_t texture;
  CHECK(cudaCreateTextureObject(&texture, &resource, &how, nullptr));
  return texture;
}

int main() {
  cudaArray_t arrays[3];
  cudaTextureObject_t volume = make(arrays, 0), layers = make(arrays + 1, cudaArrayLayered);
  cudaTextureObject_t cube = make(arrays + 2, cudaArrayCubemap);
  float* out = zeros<float>(18);
  look<<<1, 6>>>(volume, layers, cube, out);
  print_and_free("out", out, 18);
  for (cudaArray_t array : arrays) CHECK(cudaFreeArray(array));
  return 0;
}
