// CUDA's runtime API. Each function only puts its arguments into words; the device process knows what they mean.
// It is compiled against the headers of whichever compiler builds the program: CUDA 12, CUDA 13 or parlab's own.
#include <cuda_runtime_api.h>

#include "settings.h"

#include "errors.h"
#include "lifetime.h"

namespace {

cudaError_t call(const char* operation, const char* name, const Stack& stack, std::initializer_list<Word> words) {
  Message message = message_of(operation, name, words);
  message.stack = stack;
  return (cudaError_t)deliver(message);
}

#define CALL(operation, ...) call(operation, __func__, current_stack(), {__VA_ARGS__})
#define SHAPE(grid, block, shared) grid.x, grid.y, grid.z, block.x, block.y, block.z, shared
#define FORMAT(format) (format).x, (format).y, (format).z, (format).w, (format).f

// One end of a copy: what it is, its handle, where in it the copy begins, its pitch and its rows.
enum End { Pointer, Array, Symbol };
#define POINTER(pointer, pitch) Pointer, pointer, 0, 0, 0, pitch, 1
#define ARRAY(array, x, y) Array, array, x, y, 0, 0, 0
#define SYMBOL(symbol, offset) Symbol, symbol, offset, 0, 0, 0, 1
#define VOLUME(array, at, pitched) array ? Array : Pointer, array ? (void*)array : pitched.ptr, at.x, at.y, at.z, pitched.pitch, pitched.ysize
#define WAITS 0, false
#define ON(stream) stream, true
// The words of a copy: its ends, its width, height and depth, whether an array counts in elements, and its kind.
#define COPY_3D(p) VOLUME(p->dstArray, p->dstPos, p->dstPtr), VOLUME(p->srcArray, p->srcPos, p->srcPtr), \
                   p->extent.width, p->extent.height, p->extent.depth, true, p->kind
#define LINE(bytes) bytes, 1, 1, false
#define PLANE(width, height) width, height, 1, false

// What stands between `<<<` and `>>>`. An argument of one launch may make another, so there is a stack of them.
struct Configuration {
  unsigned grid[3], block[3];
  size_t shared;
  void* stream;
  Stack stack;
};
thread_local Configuration configurations[16];
thread_local unsigned configured;
thread_local bool is_configured;

enum LaunchKind { ByCall, ByChevrons, Cooperative };

cudaError_t launch(const char* name, const void* kernel, dim3 grid, dim3 block, void** arguments, size_t shared, cudaStream_t stream) {
  LaunchKind kind = is_configured ? ByChevrons : ByCall;
  Stack stack = is_configured ? configurations[configured % 16].stack : current_stack();
  is_configured = false;
  return call("launch", name, stack, {kernel, arguments, SHAPE(grid, block, shared), stream, kind});
}

cudaError_t create_texture(const char* name, unsigned long long* handle, const cudaResourceDesc* resource, const cudaTextureDesc& how) {
  auto create = [&](const void* memory, const cudaChannelFormatDesc& format, size_t width, size_t height, size_t pitch) {
    uint64_t border[2];
    memcpy(border, how.borderColor, sizeof border);
    return call("create texture", name, current_stack(),
                {handle, resource->resType, memory, width, height, pitch, FORMAT(format), how.addressMode[0], how.addressMode[1],
                 how.addressMode[2], how.filterMode, how.readMode, how.normalizedCoords, border[0], border[1]});
  };
  const auto& res = resource->res;
  if (resource->resType == cudaResourceTypeLinear) return create(res.linear.devPtr, res.linear.desc, res.linear.sizeInBytes, 0, 0);
  if (resource->resType != cudaResourceTypePitch2D) return create(res.array.array, {}, 0, 0, 0);
  return create(res.pitch2D.devPtr, res.pitch2D.desc, res.pitch2D.width, res.pitch2D.height, res.pitch2D.pitchInBytes);
}

}  // namespace

extern "C" {

// What the compiler's own code calls
struct FatBinary {
  int magic, version;
  const void* code;
};
void** __cudaRegisterFatBinary(void* binary) {
  register_later("register code", {binary, ((FatBinary*)binary)->code});
  return (void**)binary;
}
void __cudaRegisterFatBinaryEnd(void**) {}
void __cudaUnregisterFatBinary(void**) {}
void __cudaRegisterFunction(void** binary, const char* stub, char*, const char* name, int, void*, void*, void*, void*, int*) {
  register_later("register kernel", {binary, stub, name, strlen(name)});
}
void __cudaRegisterVar(void** binary, char* shadow, char*, const char* name, int, size_t, int, int) {
  register_later("register variable", {binary, shadow, name, strlen(name), false});
#ifdef __clang__
  // This may be a managed variable, whose first value the host needs before any call.
  if ((uintptr_t)shadow % 4096 == 0) CALL("hint");
#endif
}
void __cudaRegisterManagedVar(void** binary, void** pointer, char*, const char* name, int, size_t, int, int) {
  register_later("register variable", {binary, pointer, name, strlen(name), true});
}
char __cudaInitModule(void**) { return CALL("load") == cudaSuccess; }
unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared, void* stream) {
  configurations[configured++ % 16] = {{grid.x, grid.y, grid.z}, {block.x, block.y, block.z}, shared, stream, current_stack()};
  return 0;
}
cudaError_t __cudaPopCallConfiguration(dim3* grid, dim3* block, size_t* shared, void** stream) {
  if (!configured) return cudaErrorMissingConfiguration;
  const Configuration& top = configurations[--configured % 16];
  *grid = dim3(top.grid[0], top.grid[1], top.grid[2]), *block = dim3(top.block[0], top.block[1], top.block[2]);
  *shared = top.shared, *stream = top.stream;
  is_configured = true;
  return cudaSuccess;
}
cudaError_t __cudaGetKernel(const void** kernel, const void* stub) { return *kernel = stub, cudaSuccess; }
cudaError_t __cudaLaunchKernel(const void* kernel, dim3 grid, dim3 block, void** arguments, size_t shared, cudaStream_t stream) {
  return launch("cudaLaunchKernel", kernel, grid, block, arguments, shared, stream);
}
// Around each call of a lab's solution.
void __parlabBeginCall(size_t arena) { CALL("begin call", arena); }
void __parlabEndCall() { CALL("end call"); }
// Stands for each function that the program names and this library lacks.
int __parlabLacks(const char* name) { return call("lacks", name, current_stack(), {}); }

// Errors
const char* cudaGetErrorName(cudaError_t status) { return words_of(status).name; }
const char* cudaGetErrorString(cudaError_t status) { return words_of(status).meaning; }
cudaError_t cudaGetLastError() { return CALL("last error", true); }
cudaError_t cudaPeekAtLastError() { return CALL("last error", false); }

// The device
cudaError_t cudaGetDeviceCount(int* count) { return CALL("constant", count, 1); }
cudaError_t cudaGetDevice(int* device) { return CALL("constant", device, 0); }
cudaError_t cudaChooseDevice(int* device, const cudaDeviceProp*) { return CALL("constant", device, 0); }
cudaError_t cudaRuntimeGetVersion(int* version) { return CALL("constant", version, CUDART_VERSION); }
cudaError_t cudaDriverGetVersion(int* version) { return CALL("constant", version, CUDART_VERSION); }
cudaError_t cudaSetDevice(int device) { return CALL("check device", device); }
cudaError_t cudaDeviceCanAccessPeer(int* can, int device, int peer) { return *can = 0, CALL("check device", device | peer); }
cudaError_t cudaDeviceEnablePeerAccess(int, unsigned) { return CALL("check device", -1); }
cudaError_t cudaDeviceDisablePeerAccess(int) { return CALL("check device", -1); }
cudaError_t cudaSetDeviceFlags(unsigned flags) { return CALL("set flags", flags); }
cudaError_t cudaGetDeviceFlags(unsigned* flags) { return CALL("get flags", flags); }
cudaError_t cudaDeviceSetLimit(cudaLimit limit, size_t value) { return CALL("set limit", limit, value); }
cudaError_t cudaDeviceGetLimit(size_t* value, cudaLimit limit) { return CALL("get limit", value, limit); }
cudaError_t cudaDeviceSetCacheConfig(cudaFuncCache preference) { return CALL("set cache", preference); }
cudaError_t cudaDeviceGetCacheConfig(cudaFuncCache* preference) { return CALL("get cache", preference); }
cudaError_t cudaDeviceGetSharedMemConfig(cudaSharedMemConfig* banks) { return CALL("constant", banks, cudaSharedMemBankSizeFourByte); }
cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int device) { return CALL("attribute", value, attribute, device); }
cudaError_t cudaDeviceSynchronize() { return CALL("synchronize"); }
cudaError_t cudaDeviceReset() { return CALL("reset"); }

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device) {
  int of[160];
  cudaDeviceProp p = {};
  if (cudaError_t status = CALL("properties", properties ? of : nullptr, &p.totalGlobalMem, device)) return status;
  strcpy(p.name, "parlab simulator of an H100");
  // The numbers are those of `cudaDeviceAttr`.
  auto take = [&](int* field, std::initializer_list<int> attributes) {
    for (int attribute : attributes) *field++ = of[attribute];
  };
  take(p.maxThreadsDim, {2, 3, 4}), take(p.maxGridSize, {5, 6, 7}), take(p.maxTexture2D, {22, 23});
  take(p.maxTexture3D, {24, 25, 26}), take(p.maxTexture2DLayered, {27, 28, 29}), take(p.maxTexture1DLayered, {42, 43});
  take(p.maxTexture2DLinear, {70, 71, 72}), take(p.maxSurface2D, {56, 57}), take(p.maxSurface3D, {58, 59, 60});
  p.maxThreadsPerBlock = of[1], p.sharedMemPerBlock = of[8], p.totalConstMem = of[9], p.warpSize = of[10], p.memPitch = of[11];
  p.regsPerBlock = of[12], p.textureAlignment = of[14], p.multiProcessorCount = of[16], p.canMapHostMemory = of[19];
  p.maxTexture1D = of[21], p.surfaceAlignment = of[30], p.concurrentKernels = of[31], p.ECCEnabled = of[32];
  p.memoryBusWidth = of[37], p.l2CacheSize = of[38], p.maxThreadsPerMultiProcessor = of[39], p.asyncEngineCount = of[40];
  p.unifiedAddressing = of[41], p.texturePitchAlignment = of[51], p.maxTextureCubemap = of[52], p.maxSurface1D = of[55];
  p.major = of[75], p.minor = of[76], p.streamPrioritiesSupported = of[78], p.globalL1CacheSupported = of[79];
  p.localL1CacheSupported = of[80], p.sharedMemPerMultiprocessor = of[81], p.regsPerMultiprocessor = of[82];
  p.managedMemory = of[83], p.concurrentManagedAccess = of[89], p.computePreemptionSupported = of[90];
  p.canUseHostPointerForRegisteredMem = of[91], p.cooperativeLaunch = of[95], p.sharedMemPerBlockOptin = of[97];
  p.hostRegisterSupported = of[99], p.maxBlocksPerMultiProcessor = of[106], p.persistingL2CacheMaxSize = of[108];
  p.accessPolicyMaxWindowSize = of[109], p.reservedSharedMemPerBlock = of[111], p.memoryPoolsSupported = of[115];
#if CUDART_VERSION < 13000
  p.clockRate = of[13], p.deviceOverlap = of[15], p.memoryClockRate = of[36], p.singleToDoublePrecisionPerfRatio = of[87];
#endif
  *properties = p;
  return cudaSuccess;
}

// Hints about caches and profilers, which change no result
cudaError_t cudaDeviceSetSharedMemConfig(cudaSharedMemConfig) { return CALL("hint"); }
cudaError_t cudaFuncSetSharedMemConfig(const void*, cudaSharedMemConfig) { return CALL("hint"); }
cudaError_t cudaFuncSetCacheConfig(const void*, cudaFuncCache) { return CALL("hint"); }
cudaError_t cudaCtxResetPersistingL2Cache() { return CALL("hint"); }
cudaError_t cudaStreamSetAttribute(cudaStream_t, cudaStreamAttrID, const cudaStreamAttrValue*) { return CALL("hint"); }
cudaError_t cudaProfilerStart() { return CALL("hint"); }
cudaError_t cudaProfilerStop() { return CALL("hint"); }
cudaError_t cudaStreamAttachMemAsync(cudaStream_t, void* memory, size_t bytes, unsigned) { return CALL("managed hint", memory, bytes); }
#if CUDART_VERSION < 13000
cudaError_t cudaMemPrefetchAsync(const void* memory, size_t bytes, int, cudaStream_t) { return CALL("managed hint", memory, bytes); }
cudaError_t cudaMemAdvise(const void* memory, size_t bytes, cudaMemoryAdvise, int) { return CALL("managed hint", memory, bytes); }
#else
cudaError_t cudaMemPrefetchAsync(const void* memory, size_t bytes, cudaMemLocation, unsigned, cudaStream_t) { return CALL("managed hint", memory, bytes); }
cudaError_t cudaMemAdvise(const void* memory, size_t bytes, cudaMemoryAdvise, cudaMemLocation) { return CALL("managed hint", memory, bytes); }
#endif

// Memory
cudaError_t cudaMalloc(void** memory, size_t bytes) { return CALL("allocate", memory, bytes); }
cudaError_t cudaMallocAsync(void** memory, size_t bytes, cudaStream_t) { return CALL("allocate", memory, bytes); }
cudaError_t cudaMallocPitch(void** memory, size_t* pitch, size_t width, size_t height) { return CALL("allocate pitched", memory, pitch, width, height, 1); }
cudaError_t cudaMalloc3D(cudaPitchedPtr* memory, cudaExtent extent) {
  memory->xsize = extent.width, memory->ysize = extent.height;
  return CALL("allocate pitched", &memory->ptr, &memory->pitch, extent.width, extent.height, extent.depth);
}
cudaError_t cudaMallocHost(void** memory, size_t bytes) { return CALL("allocate pinned", memory, bytes, 0); }
cudaError_t cudaHostAlloc(void** memory, size_t bytes, unsigned flags) { return CALL("allocate pinned", memory, bytes, flags); }
cudaError_t cudaMallocManaged(void** memory, size_t bytes, unsigned flags) { return CALL("allocate managed", memory, bytes, flags); }
cudaError_t cudaFree(void* memory) { return CALL("free", memory); }
cudaError_t cudaFreeAsync(void* memory, cudaStream_t stream) { return CALL("free later", memory, stream); }
cudaError_t cudaFreeHost(void* memory) { return CALL("free pinned", memory); }
cudaError_t cudaHostRegister(void* memory, size_t bytes, unsigned) { return CALL("pin", memory, bytes); }
cudaError_t cudaHostUnregister(void* memory) { return CALL("unpin", memory); }
cudaError_t cudaHostGetDevicePointer(void** device, void* host, unsigned) { return CALL("device pointer", device, host); }
cudaError_t cudaMemGetInfo(size_t* free, size_t* total) { return CALL("memory info", free, total); }
cudaError_t cudaGetSymbolAddress(void** address, const void* symbol) { return CALL("symbol address", address, symbol); }
cudaError_t cudaGetSymbolSize(size_t* bytes, const void* symbol) { return CALL("symbol size", bytes, symbol); }
cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* about, const void* pointer) {
  *about = {};
  cudaError_t status = CALL("memory type", &about->type, pointer);
  about->device = about->type == cudaMemoryTypeUnregistered ? -2 : 0;
  if (about->type != cudaMemoryTypeUnregistered) about->devicePointer = (void*)pointer;
  if (about->type != cudaMemoryTypeDevice) about->hostPointer = (void*)pointer;
  return status;
}

// Copies and fills
cudaError_t cudaMemcpy(void* to, const void* from, size_t bytes, cudaMemcpyKind kind) {
  return CALL("copy", POINTER(to, bytes), POINTER(from, bytes), LINE(bytes), kind, WAITS);
}
cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t bytes, cudaMemcpyKind kind, cudaStream_t stream) {
  return CALL("copy", POINTER(to, bytes), POINTER(from, bytes), LINE(bytes), kind, ON(stream));
}
cudaError_t cudaMemcpyPeer(void* to, int device, const void* from, int peer, size_t bytes) {
  if (device | peer) return CALL("check device", -1);
  return CALL("copy", POINTER(to, bytes), POINTER(from, bytes), LINE(bytes), cudaMemcpyDeviceToDevice, WAITS);
}
cudaError_t cudaMemcpy2D(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width, size_t height, cudaMemcpyKind kind) {
  return CALL("copy", POINTER(to, to_pitch), POINTER(from, from_pitch), PLANE(width, height), kind, WAITS);
}
cudaError_t cudaMemcpy2DAsync(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width, size_t height, cudaMemcpyKind kind,
                              cudaStream_t stream) {
  return CALL("copy", POINTER(to, to_pitch), POINTER(from, from_pitch), PLANE(width, height), kind, ON(stream));
}
cudaError_t cudaMemcpy3D(const cudaMemcpy3DParms* p) { return CALL("copy", COPY_3D(p), WAITS); }
cudaError_t cudaMemcpy3DAsync(const cudaMemcpy3DParms* p, cudaStream_t stream) { return CALL("copy", COPY_3D(p), ON(stream)); }
cudaError_t cudaMemcpyToSymbol(const void* symbol, const void* from, size_t bytes, size_t offset, cudaMemcpyKind kind) {
  return CALL("copy", SYMBOL(symbol, offset), POINTER(from, bytes), LINE(bytes), kind, WAITS);
}
cudaError_t cudaMemcpyToSymbolAsync(const void* symbol, const void* from, size_t bytes, size_t offset, cudaMemcpyKind kind, cudaStream_t stream) {
  return CALL("copy", SYMBOL(symbol, offset), POINTER(from, bytes), LINE(bytes), kind, ON(stream));
}
cudaError_t cudaMemcpyFromSymbol(void* to, const void* symbol, size_t bytes, size_t offset, cudaMemcpyKind kind) {
  return CALL("copy", POINTER(to, bytes), SYMBOL(symbol, offset), LINE(bytes), kind, WAITS);
}
cudaError_t cudaMemcpyFromSymbolAsync(void* to, const void* symbol, size_t bytes, size_t offset, cudaMemcpyKind kind, cudaStream_t stream) {
  return CALL("copy", POINTER(to, bytes), SYMBOL(symbol, offset), LINE(bytes), kind, ON(stream));
}
cudaError_t cudaMemcpyToArray(cudaArray_t to, size_t x, size_t y, const void* from, size_t bytes, cudaMemcpyKind kind) {
  return CALL("copy", ARRAY(to, x, y), POINTER(from, bytes), LINE(bytes), kind, WAITS);
}
cudaError_t cudaMemcpyFromArray(void* to, cudaArray_const_t from, size_t x, size_t y, size_t bytes, cudaMemcpyKind kind) {
  return CALL("copy", POINTER(to, bytes), ARRAY(from, x, y), LINE(bytes), kind, WAITS);
}
cudaError_t cudaMemcpy2DToArray(cudaArray_t to, size_t x, size_t y, const void* from, size_t pitch, size_t width, size_t height, cudaMemcpyKind kind) {
  return CALL("copy", ARRAY(to, x, y), POINTER(from, pitch), PLANE(width, height), kind, WAITS);
}
cudaError_t cudaMemcpy2DToArrayAsync(cudaArray_t to, size_t x, size_t y, const void* from, size_t pitch, size_t width, size_t height,
                                     cudaMemcpyKind kind, cudaStream_t stream) {
  return CALL("copy", ARRAY(to, x, y), POINTER(from, pitch), PLANE(width, height), kind, ON(stream));
}
cudaError_t cudaMemcpy2DFromArray(void* to, size_t pitch, cudaArray_const_t from, size_t x, size_t y, size_t width, size_t height, cudaMemcpyKind kind) {
  return CALL("copy", POINTER(to, pitch), ARRAY(from, x, y), PLANE(width, height), kind, WAITS);
}
cudaError_t cudaMemset(void* to, int value, size_t bytes) { return CALL("fill", to, bytes, 1, bytes, 1, 1, value, WAITS); }
cudaError_t cudaMemsetAsync(void* to, int value, size_t bytes, cudaStream_t stream) { return CALL("fill", to, bytes, 1, bytes, 1, 1, value, ON(stream)); }
cudaError_t cudaMemset2D(void* to, size_t pitch, int value, size_t width, size_t height) {
  return CALL("fill", to, pitch, height, width, height, 1, value, WAITS);
}
cudaError_t cudaMemset2DAsync(void* to, size_t pitch, int value, size_t width, size_t height, cudaStream_t stream) {
  return CALL("fill", to, pitch, height, width, height, 1, value, ON(stream));
}
cudaError_t cudaMemset3D(cudaPitchedPtr to, int value, cudaExtent extent) {
  return CALL("fill", to.ptr, to.pitch, to.ysize, extent.width, extent.height, extent.depth, value, WAITS);
}

// Arrays, textures and surfaces
cudaChannelFormatDesc cudaCreateChannelDesc(int x, int y, int z, int w, cudaChannelFormatKind kind) { return {x, y, z, w, kind}; }
cudaError_t cudaMallocArray(cudaArray_t* array, const cudaChannelFormatDesc* format, size_t width, size_t height, unsigned flags) {
  return CALL("allocate array", array, width, height, 0, flags, FORMAT(*format));
}
cudaError_t cudaMalloc3DArray(cudaArray_t* array, const cudaChannelFormatDesc* format, cudaExtent extent, unsigned flags) {
  return CALL("allocate array", array, extent.width, extent.height, extent.depth, flags, FORMAT(*format));
}
cudaError_t cudaFreeArray(cudaArray_t array) { return CALL("free array", array); }
cudaError_t cudaCreateTextureObject(cudaTextureObject_t* texture, const cudaResourceDesc* resource, const cudaTextureDesc* how,
                                    const cudaResourceViewDesc* view) {
  if (view) return (cudaError_t)__parlabLacks("cudaResourceViewDesc");
  return create_texture(__func__, texture, resource, *how);
}
cudaError_t cudaCreateSurfaceObject(cudaSurfaceObject_t* surface, const cudaResourceDesc* resource) {
  return create_texture(__func__, surface, resource, {});
}
cudaError_t cudaDestroyTextureObject(cudaTextureObject_t texture) { return CALL("destroy texture", texture); }
cudaError_t cudaDestroySurfaceObject(cudaSurfaceObject_t surface) { return CALL("destroy texture", surface); }

// Streams and events
cudaError_t cudaStreamCreate(cudaStream_t* stream) { return CALL("create stream", stream, 0, 0); }
cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags) { return CALL("create stream", stream, flags, 0); }
cudaError_t cudaStreamCreateWithPriority(cudaStream_t* stream, unsigned flags, int priority) { return CALL("create stream", stream, flags, priority); }
cudaError_t cudaStreamDestroy(cudaStream_t stream) { return CALL("destroy stream", stream); }
cudaError_t cudaStreamGetFlags(cudaStream_t stream, unsigned* flags) { return CALL("stream flags", stream, flags); }
cudaError_t cudaStreamGetPriority(cudaStream_t stream, int* priority) { return CALL("stream priority", stream, priority); }
cudaError_t cudaDeviceGetStreamPriorityRange(int* least, int* greatest) { return CALL("priorities", least, greatest); }
cudaError_t cudaStreamSynchronize(cudaStream_t stream) { return CALL("wait for stream", stream); }
cudaError_t cudaStreamQuery(cudaStream_t stream) { return CALL("wait for stream", stream); }
cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned) { return CALL("order", stream, event); }
cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t function, void* data) { return CALL("host function", stream, function, data, 0, 0); }
cudaError_t cudaStreamAddCallback(cudaStream_t stream, cudaStreamCallback_t function, void* data, unsigned) {
  return CALL("host function", stream, function, stream, cudaSuccess, data);
}
cudaError_t cudaEventCreate(cudaEvent_t* event) { return CALL("create event", event, 0); }
cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags) { return CALL("create event", event, flags); }
cudaError_t cudaEventDestroy(cudaEvent_t event) { return CALL("destroy event", event); }
cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) { return CALL("record", event, stream); }
cudaError_t cudaEventRecordWithFlags(cudaEvent_t event, cudaStream_t stream, unsigned) { return CALL("record", event, stream); }
cudaError_t cudaEventSynchronize(cudaEvent_t event) { return CALL("wait for event", event); }
cudaError_t cudaEventQuery(cudaEvent_t event) { return CALL("wait for event", event); }
cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t end) { return CALL("elapsed", milliseconds, start, end); }

// Kernels
cudaError_t cudaLaunchKernel(const void* kernel, dim3 grid, dim3 block, void** arguments, size_t shared, cudaStream_t stream) {
  return launch(__func__, kernel, grid, block, arguments, shared, stream);
}
cudaError_t cudaLaunchCooperativeKernel(const void* kernel, dim3 grid, dim3 block, void** arguments, size_t shared, cudaStream_t stream) {
  return CALL("launch", kernel, arguments, SHAPE(grid, block, shared), stream, Cooperative);
}
cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t* how, const void* kernel, void** arguments) {
  LaunchKind kind = ByCall;
  for (unsigned i = 0; i < how->numAttrs; i++) {
    if (how->attrs[i].id == cudaLaunchAttributeClusterDimension) return (cudaError_t)__parlabLacks("cudaLaunchAttributeClusterDimension");
    if (how->attrs[i].id == cudaLaunchAttributeCooperative && how->attrs[i].val.cooperative) kind = Cooperative;
  }
  return CALL("launch", kernel, arguments, SHAPE(how->gridDim, how->blockDim, how->dynamicSmemBytes), how->stream, kind);
}
cudaError_t cudaFuncSetAttribute(const void* kernel, cudaFuncAttribute attribute, int value) {
  return attribute == cudaFuncAttributeMaxDynamicSharedMemorySize ? CALL("allow shared", kernel, value) : CALL("hint");
}
cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* about, const void* kernel) {
  uint64_t words[7];
  if (cudaError_t status = CALL("describe kernel", words, kernel)) return status;
  *about = {};
  about->sharedSizeBytes = words[0], about->localSizeBytes = words[1], about->maxThreadsPerBlock = words[2], about->numRegs = words[3];
  about->maxDynamicSharedSizeBytes = words[4], about->ptxVersion = words[5], about->binaryVersion = words[6];
  about->preferredShmemCarveout = -1;
  return cudaSuccess;
}
cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, const void* kernel, int threads, size_t shared) {
  return CALL("occupancy", blocks, kernel, threads, shared);
}
cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* blocks, const void* kernel, int threads, size_t shared, unsigned) {
  return CALL("occupancy", blocks, kernel, threads, shared);
}

// Graphs. A node is its graph, the nodes that it follows, and then the words of its work.
cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode) { return CALL("begin capture", stream); }
cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph) { return CALL("end capture", stream, graph); }
cudaError_t cudaStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus* status) { return CALL("is capturing", stream, status); }
cudaError_t cudaGraphCreate(cudaGraph_t* graph, unsigned) { return CALL("create graph", graph); }
cudaError_t cudaGraphDestroy(cudaGraph_t graph) { return CALL("destroy graph", graph); }
cudaError_t cudaGraphExecDestroy(cudaGraphExec_t graph) { return CALL("destroy graph", graph); }
cudaError_t cudaGraphClone(cudaGraph_t* copy, cudaGraph_t graph) { return CALL("clone graph", copy, graph); }
cudaError_t cudaGraphInstantiate(cudaGraphExec_t* ready, cudaGraph_t graph, unsigned long long) { return CALL("clone graph", ready, graph); }
cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t* ready, cudaGraph_t graph, unsigned long long) { return CALL("clone graph", ready, graph); }
cudaError_t cudaGraphLaunch(cudaGraphExec_t graph, cudaStream_t stream) { return CALL("launch graph", graph, stream); }
cudaError_t cudaGraphGetNodes(cudaGraph_t graph, cudaGraphNode_t* nodes, size_t* count) { return CALL("graph nodes", graph, nodes, count); }
#define NODE cudaGraphNode_t *node, cudaGraph_t graph, const cudaGraphNode_t *after, size_t count
#define ADD(operation, ...) CALL(operation, node, graph, after, count, __VA_ARGS__)
cudaError_t cudaGraphAddEmptyNode(NODE) { return ADD("empty node", 0); }
cudaError_t cudaGraphAddChildGraphNode(NODE, cudaGraph_t child) { return ADD("graph node", child); }
cudaError_t cudaGraphAddHostNode(NODE, const cudaHostNodeParams* p) { return ADD("host node", p->fn, p->userData); }
cudaError_t cudaGraphAddMemcpyNode(NODE, const cudaMemcpy3DParms* p) { return ADD("copy node", COPY_3D(p), ON(0)); }
cudaError_t cudaGraphAddKernelNode(NODE, const cudaKernelNodeParams* p) {
  return ADD("kernel node", p->func, p->kernelParams, SHAPE(p->gridDim, p->blockDim, p->sharedMemBytes), 0, ByCall);
}
#if CUDART_VERSION < 13000
cudaError_t cudaGraphAddDependencies(cudaGraph_t graph, const cudaGraphNode_t* from, const cudaGraphNode_t* to, size_t count) {
#else
cudaError_t cudaGraphAddDependencies(cudaGraph_t graph, const cudaGraphNode_t* from, const cudaGraphNode_t* to, const cudaGraphEdgeData*, size_t count) {
#endif
  return CALL("add edges", graph, from, to, count);
}

}  // extern "C"
