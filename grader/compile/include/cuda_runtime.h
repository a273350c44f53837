// What nvcc puts before every source, for clang without a toolkit: the device's built-ins, and the runtime API with
// its C++ forms.
#ifndef __CUDA_RUNTIME_H__
#define __CUDA_RUNTIME_H__

#ifdef __CUDA__
#include <parlab_clang_program.h>
#endif

#include <cuda_runtime_api.h>
#include <parlab_textures.h>

template <class T> cudaError_t cudaMalloc(T** memory, size_t bytes) { return cudaMalloc((void**)memory, bytes); }
template <class T> cudaError_t cudaMallocAsync(T** memory, size_t bytes, cudaStream_t stream) { return cudaMallocAsync((void**)memory, bytes, stream); }
template <class T> cudaError_t cudaMallocHost(T** memory, size_t bytes, unsigned flags = 0) { return cudaHostAlloc((void**)memory, bytes, flags); }
template <class T> cudaError_t cudaHostAlloc(T** memory, size_t bytes, unsigned flags) { return cudaHostAlloc((void**)memory, bytes, flags); }
template <class T> cudaError_t cudaMallocManaged(T** memory, size_t bytes, unsigned flags = cudaMemAttachGlobal) {
  return cudaMallocManaged((void**)memory, bytes, flags);
}
template <class T> cudaError_t cudaMallocPitch(T** memory, size_t* pitch, size_t width, size_t height) {
  return cudaMallocPitch((void**)memory, pitch, width, height);
}
template <class T> cudaError_t cudaHostGetDevicePointer(T** device, void* host, unsigned flags) { return cudaHostGetDevicePointer((void**)device, host, flags); }

template <class T> cudaError_t cudaGetSymbolAddress(void** address, const T& symbol) { return cudaGetSymbolAddress(address, (const void*)&symbol); }
template <class T> cudaError_t cudaGetSymbolSize(size_t* bytes, const T& symbol) { return cudaGetSymbolSize(bytes, (const void*)&symbol); }
template <class T>
cudaError_t cudaMemcpyToSymbol(const T& symbol, const void* from, size_t bytes, size_t offset = 0, cudaMemcpyKind kind = cudaMemcpyHostToDevice) {
  return cudaMemcpyToSymbol((const void*)&symbol, from, bytes, offset, kind);
}
template <class T>
cudaError_t cudaMemcpyFromSymbol(void* to, const T& symbol, size_t bytes, size_t offset = 0, cudaMemcpyKind kind = cudaMemcpyDeviceToHost) {
  return cudaMemcpyFromSymbol(to, (const void*)&symbol, bytes, offset, kind);
}
template <class T>
cudaError_t cudaMemcpyToSymbolAsync(const T& symbol, const void* from, size_t bytes, size_t offset = 0, cudaMemcpyKind kind = cudaMemcpyHostToDevice,
                                    cudaStream_t stream = 0) {
  return cudaMemcpyToSymbolAsync((const void*)&symbol, from, bytes, offset, kind, stream);
}
template <class T>
cudaError_t cudaMemcpyFromSymbolAsync(void* to, const T& symbol, size_t bytes, size_t offset = 0, cudaMemcpyKind kind = cudaMemcpyDeviceToHost,
                                      cudaStream_t stream = 0) {
  return cudaMemcpyFromSymbolAsync(to, (const void*)&symbol, bytes, offset, kind, stream);
}

inline cudaError_t cudaEventCreate(cudaEvent_t* event, unsigned flags) { return cudaEventCreateWithFlags(event, flags); }
inline cudaError_t cudaGraphInstantiate(cudaGraphExec_t* ready, cudaGraph_t graph, cudaGraphNode_t*, char*, size_t) { return cudaGraphInstantiate(ready, graph); }

template <class K> cudaError_t cudaLaunchKernel(K* kernel, dim3 grid, dim3 block, void** arguments, size_t shared = 0, cudaStream_t stream = 0) {
  return cudaLaunchKernel((const void*)kernel, grid, block, arguments, shared, stream);
}
template <class K> cudaError_t cudaLaunchCooperativeKernel(K* kernel, dim3 grid, dim3 block, void** arguments, size_t shared = 0, cudaStream_t stream = 0) {
  return cudaLaunchCooperativeKernel((const void*)kernel, grid, block, arguments, shared, stream);
}
template <class K> cudaError_t cudaFuncSetAttribute(K* kernel, cudaFuncAttribute attribute, int value) {
  return cudaFuncSetAttribute((const void*)kernel, attribute, value);
}
template <class K> cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* about, K* kernel) { return cudaFuncGetAttributes(about, (const void*)kernel); }
template <class K> cudaError_t cudaFuncSetCacheConfig(K* kernel, cudaFuncCache preference) { return cudaFuncSetCacheConfig((const void*)kernel, preference); }
template <class K> cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, K* kernel, int threads, size_t shared) {
  return cudaOccupancyMaxActiveBlocksPerMultiprocessor(blocks, (const void*)kernel, threads, shared);
}

// The largest block that keeps the most threads resident, and the blocks that then fill the card.
template <class K> cudaError_t cudaOccupancyMaxPotentialBlockSize(int* grid, int* block, K* kernel, size_t shared = 0, int limit = 0) {
  cudaFuncAttributes about;
  int multiprocessors, most = 0;
  if (cudaError_t status = cudaFuncGetAttributes(&about, kernel)) return status;
  if (cudaError_t status = cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, 0)) return status;
  *grid = *block = 0;
  for (int threads = limit && limit < about.maxThreadsPerBlock ? limit : about.maxThreadsPerBlock; threads > 0; threads = (threads - 1) / 32 * 32) {
    int blocks;
    if (cudaError_t status = cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, kernel, threads, shared)) return status;
    if (blocks * threads > most) most = blocks * threads, *grid = blocks * multiprocessors, *block = threads;
  }
  return cudaSuccess;
}

#include <parlab_removed.h>
#endif
