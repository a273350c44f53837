#include "../show.h"

int main() {
  int count, device, can, version;
  unsigned flags;
  cudaDeviceProp properties;
  SHOW(cudaGetDeviceCount(&count));
  SHOW(cudaSetDevice(0));
  SHOW(cudaSetDevice(1));
  SHOW(cudaSetDevice(-1));
  SHOW(cudaGetDevice(&device));
  SHOW(cudaGetDeviceProperties(&properties, 1));
  SHOW(cudaDeviceGetAttribute(&can, cudaDevAttrWarpSize, 1));
  SHOW(cudaDeviceGetAttribute(&can, (cudaDeviceAttr)9999, 0));
  SHOW(cudaDeviceCanAccessPeer(&can, 0, 0));
  printf("%d device, number %d, its own peer: %d\n", count, device, can);
  SHOW(cudaDeviceEnablePeerAccess(1, 0));
  CHECK(cudaGetDeviceProperties(&properties, 0));
  SHOW(cudaChooseDevice(&device, &properties));
  SHOW(cudaSetDeviceFlags(cudaDeviceScheduleBlockingSync));
  SHOW(cudaGetDeviceFlags(&flags));
  printf("chose %d, flags %u\n", device, flags);
  CHECK(cudaRuntimeGetVersion(&version)), CHECK(cudaDriverGetVersion(&count));
  printf("versions agree: %d\n", version == CUDART_VERSION && count >= version);
  return 0;
}
