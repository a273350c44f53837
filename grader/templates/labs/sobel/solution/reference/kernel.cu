// The definition, with one thread for each pixel. Keep the weights and the border rule as in baseline/cpu.rs.

__device__ int inside(int at, int size) { return min(max(at, 0), size - 1); }

extern "C" __global__ void sobel(const unsigned char* input, unsigned char* output, int width, int height) {
    const int WEIGHTS[3] = {1, 2, 1};
    int x = blockIdx.x * blockDim.x + threadIdx.x;
    int y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= width || y >= height) return;

    auto at = [&](int x, int y) -> int { return input[inside(y, height) * width + inside(x, width)]; };
    int gx = 0, gy = 0;
    for (int d = -1; d <= 1; d++) {
        gx += WEIGHTS[d + 1] * (at(x + 1, y + d) - at(x - 1, y + d));
        gy += WEIGHTS[d + 1] * (at(x + d, y + 1) - at(x + d, y - 1));
    }
    output[y * width + x] = min(255, __float2int_rn(sqrtf(gx * gx + gy * gy)));
}
