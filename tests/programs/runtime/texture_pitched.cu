#include "../show.h"

__global__ void look(cudaTextureObject_t texture, float* out) {
  out[threadIdx.y * 3 + threadIdx.x] = tex2D<float>(texture, threadIdx.x, threadIdx.y);
}

int main() {
  unsigned char pixels[2][3] = {{0, 51, 102}, {128, 204, 255}}, *image;
  size_t pitch;
  CHECK(cudaMallocPitch(&image, &pitch, 3, 2));
  CHECK(cudaMemcpy2D(image, pitch, pixels, 3, 3, 2, cudaMemcpyHostToDevice));
  cudaResourceDesc resource = {};
  resource.resType = cudaResourceTypePitch2D;
  resource.res.pitch2D = {image, cudaCreateChannelDesc<unsigned char>(), 3, 2, pitch};
  cudaTextureDesc how = {};
  cudaTextureObject_t texture;
  how.filterMode = cudaFilterModeLinear;
  SHOW(cudaCreateTextureObject(&texture, &resource, &how, nullptr));
  how.filterMode = cudaFilterModePoint, how.readMode = cudaReadModeNormalizedFloat;
  SHOW(cudaCreateTextureObject(&texture, &resource, &how, nullptr));
  float* out = zeros<float>(6);
  look<<<1, dim3(3, 2)>>>(texture, out);
  print_and_free("out", out, 6);
  CHECK(cudaDestroyTextureObject(texture)), CHECK(cudaFree(image));
  return 0;
}
