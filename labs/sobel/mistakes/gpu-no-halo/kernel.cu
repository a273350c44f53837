// Neighbours are clamped to the block's tile.
//
// Diagnosis: seams

extern "C" __global__ void sobel(const unsigned char* input, unsigned char* output, int width, int height) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= width || y >= height) return;
    int gx = 0, gy = 0;
    for (int dy = -1; dy <= 1; dy++) {
        for (int dx = -1; dx <= 1; dx++) {
            int column = min(max(x + dx, x & ~31), min(x | 31, width - 1));
            int row = min(max(y + dy, y & ~7), min(y | 7, height - 1));
            int pixel = input[row * width + column];
            gx += dx * (dy == 0 ? 2 : 1) * pixel;
            gy += dy * (dx == 0 ? 2 : 1) * pixel;
        }
    }
    output[y * width + x] = fminf(roundf(sqrtf(gx * gx + gy * gy)), 255);
}
