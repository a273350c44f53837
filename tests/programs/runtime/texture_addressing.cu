#include "../show.h"

__global__ void sweep(cudaTextureObject_t texture, float scale, float* out) {
  out[threadIdx.x] = tex2D<float>(texture, (threadIdx.x * 0.875f - 5) * scale, 1.25f * scale);
}

int main() {
  float texels[16];
  for (int i = 0; i < 16; i++) texels[i] = i * i + 1;
  cudaChannelFormatDesc format = cudaCreateChannelDesc(32, 0, 0, 0, cudaChannelFormatKindFloat);
  cudaResourceDesc resource = {};
  resource.resType = cudaResourceTypeArray;
  SHOW(cudaMallocArray(&resource.res.array.array, &format, 4, 4));
  SHOW(cudaMemcpy2DToArray(resource.res.array.array, 0, 0, texels, 16, 16, 4, cudaMemcpyHostToDevice));
  for (int normalized = 0; normalized < 2; normalized++)
    for (auto filter : {cudaFilterModePoint, cudaFilterModeLinear})
      for (auto mode : {cudaAddressModeWrap, cudaAddressModeClamp, cudaAddressModeMirror, cudaAddressModeBorder}) {
        cudaTextureDesc how = {};
        how.addressMode[0] = how.addressMode[1] = mode;
        how.filterMode = filter, how.normalizedCoords = normalized;
        cudaTextureObject_t texture;
        CHECK(cudaCreateTextureObject(&texture, &resource, &how, nullptr));
        float* out = zeros<float>(18);
        sweep<<<1, 18>>>(texture, normalized ? 0.25f : 1, out);
        printf("normalized %d, filter %d, mode %d", normalized, filter, mode);
        print_and_free("", out, 18);
        CHECK(cudaDestroyTextureObject(texture));
      }
  SHOW(cudaFreeArray(resource.res.array.array));
  return 0;
}
