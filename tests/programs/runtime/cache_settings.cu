#include "../show.h"

__global__ void nothing() {}

int main() {
  cudaFuncCache preference;
  SHOW(cudaDeviceSetCacheConfig(cudaFuncCachePreferShared));
  SHOW(cudaDeviceGetCacheConfig(&preference));
  printf("preference %d\n", preference);
  SHOW(cudaFuncSetCacheConfig(nothing, cudaFuncCachePreferL1));
  SHOW(cudaDeviceSetSharedMemConfig(cudaSharedMemBankSizeEightByte));
  SHOW(cudaCtxResetPersistingL2Cache());
  return 0;
}
