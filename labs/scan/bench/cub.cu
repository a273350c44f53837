// NVIDIA's own prefix sums, from CUB.

#include <cub/device/device_scan.cuh>

#include "peer.h"

int main() {
    for (;;) {
        peer_begin();
        PeerBuffer<uint32_t> values, sums;
        if (peer_number() != 1) peer_fail("this peer does only part 1");
        size_t n = values.bytes / sizeof(uint32_t), bytes = 0;
        *(uint64_t*)peer_array(&bytes) = n;  // The returned length.
        void* room = nullptr;
        // Without room, CUB only says how much it needs.
        auto scan = [&] { peer_check(cub::DeviceScan::InclusiveSum(room, bytes, values.on_card, sums.on_card, (int)n)); };
        scan();
        peer_check(cudaMalloc(&room, bytes));
        double seconds = peer_time(scan);
        cudaFree(room);
        sums.copy_back();
        peer_answer(seconds);
    }
}
