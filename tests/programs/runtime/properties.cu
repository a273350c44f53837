#include "../show.h"

int main() {
  cudaDeviceProp p;
  CHECK(cudaGetDeviceProperties(&p, 0));
  printf("capability %d.%d, %d multiprocessors, warps of %d\n", p.major, p.minor, p.multiProcessorCount, p.warpSize);
  printf("threads %d %d, blocks %d\n", p.maxThreadsPerBlock, p.maxThreadsPerMultiProcessor, p.maxBlocksPerMultiProcessor);
  print("block", p.maxThreadsDim, 3);
  printf("grid %d %d %d\n", p.maxGridSize[0], p.maxGridSize[1], p.maxGridSize[2]);
  printf("shared %zu %zu %zu %zu\n", p.sharedMemPerBlock, p.sharedMemPerBlockOptin, p.sharedMemPerMultiprocessor,
         p.reservedSharedMemPerBlock);
  printf("registers %d %d, constant %zu, L2 %d, bus %d\n", p.regsPerBlock, p.regsPerMultiprocessor, p.totalConstMem,
         p.l2CacheSize, p.memoryBusWidth);
  printf("pitch %zu, texture alignment %zu %zu\n", p.memPitch, p.textureAlignment, p.texturePitchAlignment);
  print("texture", p.maxTexture2D, 2), print("volume", p.maxTexture3D, 3);
  printf("can: %d %d %d %d %d %d %d %d\n", p.canMapHostMemory, p.concurrentKernels, p.unifiedAddressing, p.managedMemory,
         p.concurrentManagedAccess, p.cooperativeLaunch, p.integrated, p.streamPrioritiesSupported);
  return 0;
}
