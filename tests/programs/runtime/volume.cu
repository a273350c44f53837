#include "../show.h"

__global__ void number(cudaPitchedPtr volume) {
  char* row = (char*)volume.ptr + (threadIdx.z * volume.ysize + threadIdx.y) * volume.pitch;
  ((int*)row)[threadIdx.x] += threadIdx.x + 10 * threadIdx.y + 100 * threadIdx.z;
}

int main() {
  cudaExtent extent = make_cudaExtent(4 * sizeof(int), 3, 2);
  cudaPitchedPtr volume;
  SHOW(cudaMalloc3D(&volume, extent));
  printf("pitch %zu, %zu by %zu\n", volume.pitch, volume.xsize, volume.ysize);
  SHOW(cudaMemset3D(volume, 0, extent));
  number<<<1, dim3(4, 3, 2)>>>(volume);
  int part[8];
  cudaMemcpy3DParms copy = {};
  copy.srcPtr = volume;
  copy.srcPos = make_cudaPos(sizeof(int), 1, 0);
  copy.dstPtr = make_cudaPitchedPtr(part, 2 * sizeof(int), 2, 2);
  copy.extent = make_cudaExtent(2 * sizeof(int), 2, 2);
  copy.kind = cudaMemcpyDeviceToHost;
  SHOW(cudaMemcpy3D(&copy));
  print("part", part, 8);
  CHECK(cudaFree(volume.ptr));
  return 0;
}
