// The conversion to a byte drops the fraction.
//
// Diagnosis: truncation

extern "C" __global__ void sobel(const unsigned char* input, unsigned char* output, int width, int height) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= width || y >= height) return;
    int gx = 0, gy = 0;
    for (int dy = -1; dy <= 1; dy++) {
        for (int dx = -1; dx <= 1; dx++) {
            int pixel = input[min(max(y + dy, 0), height - 1) * width + min(max(x + dx, 0), width - 1)];
            gx += dx * (dy == 0 ? 2 : 1) * pixel;
            gy += dy * (dx == 0 ? 2 : 1) * pixel;
        }
    }
    output[y * width + x] = fminf(sqrtf(gx * gx + gy * gy), 255);
}
