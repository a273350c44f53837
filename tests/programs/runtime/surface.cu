#include "../show.h"

__global__ void draw(cudaSurfaceObject_t surface) {
  surf2Dwrite<int>(threadIdx.x + 10 * threadIdx.y + 1, surface, threadIdx.x * sizeof(int), threadIdx.y, cudaBoundaryModeZero);
}
__global__ void look(cudaSurfaceObject_t surface, int* out) {
  out[0] = surf2Dread<int>(surface, 4, 1);
  out[1] = surf2Dread<int>(surface, 40, 1, cudaBoundaryModeClamp);
  out[2] = surf2Dread<int>(surface, 4, 9, cudaBoundaryModeZero);
}

int main() {
  cudaChannelFormatDesc format = cudaCreateChannelDesc<int>();
  cudaResourceDesc resource = {};
  resource.resType = cudaResourceTypeArray;
  CHECK(cudaMallocArray(&resource.res.array.array, &format, 3, 2, cudaArraySurfaceLoadStore));
  cudaSurfaceObject_t surface;
  SHOW(cudaCreateSurfaceObject(&surface, &resource));
  int host[6], *out = zeros<int>(3);
  draw<<<1, dim3(4, 4)>>>(surface);
  look<<<1, 1>>>(surface, out);
  SHOW(cudaMemcpy2DFromArray(host, 12, resource.res.array.array, 0, 0, 12, 2, cudaMemcpyDeviceToHost));
  print("array", host, 6), print_and_free("out", out, 3);
  SHOW(cudaDestroySurfaceObject(surface));
  CHECK(cudaFreeArray(resource.res.array.array));
  return 0;
}
