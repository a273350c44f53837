#include "../show.h"

__global__ void paint(uchar2* image, size_t pitch) {
  int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y;
  image[y * pitch / 2 + x] = make_uchar2(x * 3 + y, x ^ y);
}

__global__ void shift(cudaTextureObject_t whole, cudaTextureObject_t wrapped, cudaTextureObject_t line, float* out) {
  int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y, i = y * 512 + x;
  uchar2 near = tex2D<uchar2>(whole, x - 20.5f, y + 9.75f);
  float2 far = tex2D<float2>(wrapped, (x + 100.5f) / 512, (y - 50.5f) / 256);
  out[i] = near.x + 256 * near.y + __float2int_rn(255 * far.y) + tex1Dfetch<int>(line, i - 70) % 1000;
}

int main() {
  uchar2* image;
  size_t pitch;
  CHECK(cudaMallocPitch(&image, &pitch, 1024, 256));
  paint<<<dim3(2, 256), 256>>>(image, pitch);
  cudaResourceDesc plane = {}, row = {};
  plane.resType = cudaResourceTypePitch2D;
  plane.res.pitch2D = {image, cudaCreateChannelDesc<uchar2>(), 512, 256, pitch};
  row.resType = cudaResourceTypeLinear;
  row.res.linear.devPtr = image, row.res.linear.desc = cudaCreateChannelDesc<int>(), row.res.linear.sizeInBytes = 1024 * 256;
  cudaTextureDesc how = {};
  cudaTextureObject_t whole, wrapped, line;
  CHECK(cudaCreateTextureObject(&line, &row, &how, nullptr));
  how.addressMode[0] = how.addressMode[1] = cudaAddressModeClamp;
  CHECK(cudaCreateTextureObject(&whole, &plane, &how, nullptr));
  how.addressMode[0] = how.addressMode[1] = cudaAddressModeWrap;
  how.normalizedCoords = true, how.readMode = cudaReadModeNormalizedFloat;
  CHECK(cudaCreateTextureObject(&wrapped, &plane, &how, nullptr));
  float* out = zeros<float>(512 * 256);
  shift<<<dim3(32, 16), dim3(16, 16)>>>(whole, wrapped, line, out);
  auto texel = [](int x, int y) { return (x * 3 + y & 255) + 256 * ((x ^ y) & 255); };
  expect_and_free("out", out, 512 * 256, [&](int i) {
    int x = i % 512, y = i / 512, word = i - 70;
    auto pair = [&](int half) { return (unsigned)texel(word % 256 * 2 + half, word / 256) << 16 * half; };
    int fetched = word >= 0 && word < 256 * 256 ? pair(0) | pair(1) : 0;
    return texel(max(x - 21, 0), min(y + 9, 255)) + texel((x + 100) % 512, (y + 205) % 256) / 256 + fetched % 1000;
  });
  for (cudaTextureObject_t texture : {whole, wrapped, line}) CHECK(cudaDestroyTextureObject(texture));
  CHECK(cudaFree(image));
  return 0;
}
