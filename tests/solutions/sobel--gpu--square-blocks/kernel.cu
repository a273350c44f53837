__device__ int at(const unsigned char* img, int x, int y, int w, int h) {
    x = max(0, min(x, w - 1));
    y = max(0, min(y, h - 1));
    return img[y * w + x];
}

__device__ unsigned char edge(const unsigned char* in, int x, int y, int w, int h) {
    int gx = 0, gy = 0;
    for (int dy = -1; dy <= 1; dy++)
        for (int dx = -1; dx <= 1; dx++) {
            int p = at(in, x + dx, y + dy, w, h);
            gx += p * dx * (dy == 0 ? 2 : 1);
            gy += p * dy * (dx == 0 ? 2 : 1);
        }
    return (unsigned char)min(255, __float2int_rn(sqrtf((float)(gx * gx + gy * gy))));
}

extern "C" __global__ void sobel(const unsigned char* input, unsigned char* output, int width, int height) {
    int x = blockIdx.x * blockDim.x + threadIdx.x;
    int y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= width || y >= height) return;
    output[y * width + x] = edge(input, x, y, width, height);
}
