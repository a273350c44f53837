// NVIDIA's own Sobel magnitude, from NPP. Only its kernel is timed. It writes 16 bits a pixel, having no 8-bit
// form, and those are capped at 255 afterwards on the host.

#include <cuda_runtime.h>
#include <npp.h>

#include <vector>

#include "peer.h"

static NppStreamContext default_stream() {
    cudaDeviceProp card;
    peer_check(cudaGetDeviceProperties(&card, 0));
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
            peer_check(cudaMalloc(&device_input, pixels));
            peer_check(cudaMalloc(&device_output, 2 * pixels));
        }

        peer_check(cudaMemcpy(device_input, input, pixels, cudaMemcpyHostToDevice));
        double seconds = peer_time([&] {
            NppStatus status = nppiGradientVectorSobelBorder_8u16s_C1R_Ctx(
                device_input, size.width, size, NppiPoint{0, 0}, nullptr, 0, nullptr, 0, device_output, 2 * size.width,
                nullptr, 0, size, NPP_MASK_SIZE_3_X_3, nppiNormL2, NPP_BORDER_REPLICATE, context);
            if (status < 0) peer_fail("NPP refused an image of this size");
        });
        peer_check(cudaMemcpy(wide.data(), device_output, 2 * pixels, cudaMemcpyDeviceToHost));
        for (size_t k = 0; k < pixels; k++) output[k] = wide[k] < 255 ? wide[k] : 255;
        peer_answer(seconds);
    }
}
