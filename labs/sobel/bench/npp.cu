// NVIDIA's own Sobel magnitude, from NPP. Only its kernel is timed. It writes 16 bits a pixel, having no 8-bit
// form, and those are capped at 255 afterwards on the host.

#include <cuda_runtime.h>
#include <npp.h>

#include <vector>

#include "peer.h"

static void check(cudaError_t status) {
    if (status != cudaSuccess) peer_fail(cudaGetErrorString(status));
}

// Keeps the stream busy for about 0.2 ms, as parlab does for a solution, so that the driver's delay in queueing
// NPP's kernel is not timed.
__global__ void hold() {
    for (long long start = clock64(); clock64() - start < 400000;) {}
}

static NppStreamContext default_stream() {
    cudaDeviceProp card;
    check(cudaGetDeviceProperties(&card, 0));
    NppStreamContext context{};
    context.nMultiProcessorCount = card.multiProcessorCount;
    context.nMaxThreadsPerMultiProcessor = card.maxThreadsPerMultiProcessor;
    context.nMaxThreadsPerBlock = card.maxThreadsPerBlock;
    context.nSharedMemPerBlock = card.sharedMemPerBlock;
    context.nCudaDevAttrComputeCapabilityMajor = card.major;
    context.nCudaDevAttrComputeCapabilityMinor = card.minor;
    return context;
}

int main() {
    NppStreamContext context = default_stream();
    cudaEvent_t start, end;
    check(cudaEventCreate(&start));
    check(cudaEventCreate(&end));
    Npp8u* device_input = nullptr;
    Npp16s* device_output = nullptr;
    std::vector<Npp16s> wide;
    for (;;) {
        size_t pixels;
        peer_begin();
        const void* input = peer_array(&pixels);
        uint8_t* output = (uint8_t*)peer_array(&pixels);
        NppiSize size;
        size.width = (int)peer_number();
        size.height = (int)peer_number();
        if (wide.empty()) {
            wide.resize(pixels);
            check(cudaMalloc(&device_input, pixels));
            check(cudaMalloc(&device_output, 2 * pixels));
        }

        check(cudaMemcpy(device_input, input, pixels, cudaMemcpyHostToDevice));
        hold<<<1, 1>>>();
        check(cudaEventRecord(start));
        NppStatus status = nppiGradientVectorSobelBorder_8u16s_C1R_Ctx(
            device_input, size.width, size, NppiPoint{0, 0}, nullptr, 0, nullptr, 0, device_output, 2 * size.width,
            nullptr, 0, size, NPP_MASK_SIZE_3_X_3, nppiNormL2, NPP_BORDER_REPLICATE, context);
        check(cudaEventRecord(end));
        if (status < 0) peer_fail("NPP refused an image of this size");
        check(cudaMemcpy(wide.data(), device_output, 2 * pixels, cudaMemcpyDeviceToHost));
        for (size_t k = 0; k < pixels; k++) output[k] = wide[k] < 255 ? wide[k] : 255;

        float milliseconds;
        check(cudaEventElapsedTime(&milliseconds, start, end));
        peer_answer(milliseconds / 1e3);
    }
}
