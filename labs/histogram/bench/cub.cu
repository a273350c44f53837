// NVIDIA's own histogram, from CUB.

#include <cub/device/device_histogram.cuh>

#include "peer.h"

int main() {
    for (;;) {
        peer_begin();
        PeerBuffer<uint8_t> values;
        PeerBuffer<uint32_t> counts;
        void* room = nullptr;
        size_t bytes = 0;
        // Without room, CUB only says how much it needs.
        auto count = [&] {
            peer_check(cub::DeviceHistogram::HistogramEven(room, bytes, values.on_card, counts.on_card, 257, 0, 256,
                                                           (int)values.bytes));
        };
        count();
        peer_check(cudaMalloc(&room, bytes));
        double seconds = peer_time(count);
        cudaFree(room);
        counts.copy_back();
        peer_answer(seconds);
    }
}
