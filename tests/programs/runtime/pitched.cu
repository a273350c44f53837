#include "../show.h"

__global__ void twice(float* image, size_t pitch) {
  float* row = (float*)((char*)image + threadIdx.y * pitch);
  row[threadIdx.x] *= 2;
}

int main() {
  float host[3][5], corner[2][2], *image;
  for (int i = 0; i < 15; i++) host[i / 5][i % 5] = i;
  size_t pitch, row = sizeof host[0];
  for (size_t width : {1, 512, 513, 5000}) {
    CHECK(cudaMallocPitch(&image, &pitch, width, 2));
    printf("width %zu has pitch %zu\n", width, pitch);
    CHECK(cudaFree(image));
  }
  CHECK(cudaMallocPitch(&image, &pitch, row, 3));
  SHOW(cudaMemcpy2D(image, pitch, host, row, row, 3, cudaMemcpyHostToDevice));
  twice<<<1, dim3(5, 3)>>>(image, pitch);
  SHOW(cudaMemcpy2DAsync(corner, 8, (char*)image + pitch + 4, pitch, 8, 2, cudaMemcpyDeviceToHost));
  SHOW(cudaMemcpy2D(image, pitch, host, 4, row, 3, cudaMemcpyHostToDevice));
  CHECK(cudaDeviceSynchronize());
  print("corner", corner[0], 2), print("corner", corner[1], 2);
  CHECK(cudaFree(image));
  return 0;
}
