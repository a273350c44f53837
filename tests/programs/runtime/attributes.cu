#include "../show.h"

int main() {
  for (cudaDeviceAttr attribute :
       {cudaDevAttrMaxThreadsPerBlock, cudaDevAttrMaxGridDimY, cudaDevAttrMaxSharedMemoryPerBlock, cudaDevAttrClockRate,
        cudaDevAttrMemoryClockRate, cudaDevAttrGpuOverlap, cudaDevAttrMultiProcessorCount, cudaDevAttrComputeMode,
        cudaDevAttrKernelExecTimeout, cudaDevAttrComputeCapabilityMajor, cudaDevAttrComputeCapabilityMinor,
        cudaDevAttrMaxSharedMemoryPerBlockOptin, cudaDevAttrCooperativeLaunch, cudaDevAttrMemoryPoolsSupported}) {
    int value;
    CHECK(cudaDeviceGetAttribute(&value, attribute, 0));
    printf("attribute %d is %d\n", attribute, value);
  }
  return 0;
}
