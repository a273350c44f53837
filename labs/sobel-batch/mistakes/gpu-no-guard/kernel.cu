// Threads past the image's edge go on, and a buffer that fits the image does not hide it.
//
// Diagnosis: out-of-bounds

extern "C" __global__ void sobel(const unsigned char* input, unsigned char* output, int width, int height) {
    int x = blockIdx.x * blockDim.x + threadIdx.x;
    int y = blockIdx.y * blockDim.y + threadIdx.y;

    int left = max(x - 1, 0), right = min(x + 1, width - 1);
    const unsigned char* up = input + max(y - 1, 0) * width;
    const unsigned char* row = input + y * width;
    const unsigned char* down = input + min(y + 1, height - 1) * width;
    int gx = (up[right] + 2 * row[right] + down[right]) - (up[left] + 2 * row[left] + down[left]);
    int gy = (down[left] + 2 * down[x] + down[right]) - (up[left] + 2 * up[x] + up[right]);
    output[y * width + x] = min(255, __float2int_rn(sqrtf(gx * gx + gy * gy)));
}
