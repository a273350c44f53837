// NVIDIA's own product, `cublasSgemm`, in its default mode, which keeps to single precision and uses no tensor cores.

#include <cublas_v2.h>

#include "peer.h"

int main() {
    cublasHandle_t library;
    if (cublasCreate(&library)) peer_fail("cuBLAS does not start");
    for (;;) {
        peer_begin();
        PeerBuffer<float> a, b, c;
        int m = (int)peer_number(), n = (int)peer_number(), k = (int)peer_number();
        float one = 1, zero = 0;
        // cuBLAS stores column by column, so it sees every matrix transposed, and B' A' is C'.
        double seconds = peer_time([&] {
            if (cublasSgemm(library, CUBLAS_OP_N, CUBLAS_OP_N, n, m, k, &one, b.on_card, n, a.on_card, k, &zero, c.on_card, n))
                peer_fail("cuBLAS refused matrices of this size");
        });
        c.copy_back();
        peer_answer(seconds);
    }
}
