// The names and the words of the statuses that programs meet.
#pragma once

namespace {

struct ErrorWords {
  int status;
  const char *name, *meaning;
};

const ErrorWords& words_of(int status) {
  static const ErrorWords unknown = {-1, "unrecognized error code", "unrecognized error code"};
  static const ErrorWords known[] = {
      {0, "cudaSuccess", "no error"},
      {1, "cudaErrorInvalidValue", "invalid argument"},
      {2, "cudaErrorMemoryAllocation", "out of memory"},
      {3, "cudaErrorInitializationError", "initialization error"},
      {4, "cudaErrorCudartUnloading", "driver shutting down"},
      {9, "cudaErrorInvalidConfiguration", "invalid configuration argument"},
      {12, "cudaErrorInvalidPitchValue", "invalid pitch argument"},
      {13, "cudaErrorInvalidSymbol", "invalid device symbol"},
      {17, "cudaErrorInvalidDevicePointer", "invalid device pointer"},
      {18, "cudaErrorInvalidTexture", "invalid texture reference"},
      {20, "cudaErrorInvalidChannelDescriptor", "invalid channel descriptor"},
      {21, "cudaErrorInvalidMemcpyDirection", "invalid copy direction for memcpy"},
      {26, "cudaErrorInvalidFilterSetting", "linear filtering not supported for non-float type"},
      {27, "cudaErrorInvalidNormSetting", "read as normalized float not supported for data type"},
      {35, "cudaErrorInsufficientDriver", "CUDA driver version is insufficient for CUDA runtime version"},
      {46, "cudaErrorDevicesUnavailable", "CUDA-capable device(s) is/are busy or unavailable"},
      {52, "cudaErrorMissingConfiguration", "__global__ function call is not configured"},
      {98, "cudaErrorInvalidDeviceFunction", "invalid device function"},
      {100, "cudaErrorNoDevice", "no CUDA-capable device is detected"},
      {101, "cudaErrorInvalidDevice", "invalid device ordinal"},
      {209, "cudaErrorNoKernelImageForDevice", "no kernel image is available for execution on the device"},
      {215, "cudaErrorUnsupportedLimit", "limit is not supported on this architecture"},
      {217, "cudaErrorPeerAccessUnsupported", "peer access is not supported between these two devices"},
      {400, "cudaErrorInvalidResourceHandle", "invalid resource handle"},
      {401, "cudaErrorIllegalState", "the operation cannot be performed in the present state"},
      {500, "cudaErrorSymbolNotFound", "named symbol not found"},
      {600, "cudaErrorNotReady", "device not ready"},
      {700, "cudaErrorIllegalAddress", "an illegal memory access was encountered"},
      {701, "cudaErrorLaunchOutOfResources", "too many resources requested for launch"},
      {702, "cudaErrorLaunchTimeout", "the launch timed out and was terminated"},
      {704, "cudaErrorPeerAccessAlreadyEnabled", "peer access is already enabled"},
      {705, "cudaErrorPeerAccessNotEnabled", "peer access has not been enabled"},
      {708, "cudaErrorSetOnActiveProcess", "cannot set while device is active in this process"},
      {710, "cudaErrorAssert", "device-side assert triggered"},
      {712, "cudaErrorHostMemoryAlreadyRegistered", "part or all of the requested memory range is already mapped"},
      {713, "cudaErrorHostMemoryNotRegistered", "pointer does not correspond to a registered memory region"},
      {714, "cudaErrorHardwareStackError", "hardware stack error"},
      {715, "cudaErrorIllegalInstruction", "an illegal instruction was encountered"},
      {716, "cudaErrorMisalignedAddress", "misaligned address"},
      {717, "cudaErrorInvalidAddressSpace", "operation not supported on global/shared address space"},
      {718, "cudaErrorInvalidPc", "invalid program counter"},
      {719, "cudaErrorLaunchFailure", "unspecified launch failure"},
      {720, "cudaErrorCooperativeLaunchTooLarge", "too many blocks in cooperative launch"},
      {800, "cudaErrorNotPermitted", "operation not permitted"},
      {801, "cudaErrorNotSupported", "operation not supported"},
      {900, "cudaErrorStreamCaptureUnsupported", "operation not permitted when stream is capturing"},
      {901, "cudaErrorStreamCaptureInvalidated", "operation failed due to a previous error during capture"},
      {904, "cudaErrorStreamCaptureUnjoined", "capturing stream has unjoined work"},
      {905, "cudaErrorStreamCaptureIsolation", "dependency created on uncaptured work in another stream"},
      {906, "cudaErrorStreamCaptureImplicit", "operation would make the legacy stream depend on a capturing blocking stream"},
      {907, "cudaErrorCapturedEvent", "operation not permitted on an event last recorded in a capturing stream"},
      {999, "cudaErrorUnknown", "unknown error"},
  };
  for (const ErrorWords& words : known)
    if (words.status == status) return words;
  return unknown;
}

}  // namespace
