// A thread for each pixel of the batch. Keep the weights as in baseline/cpu.rs.

extern "C" __global__ void sobel_batch(const unsigned char* input, unsigned char* output, const int* sizes,
                                       const int* starts, int pixels, int images) {
    const int WEIGHTS[3] = {1, 2, 1};
    int index = blockIdx.x * blockDim.x + threadIdx.x;
    if (index >= pixels) return;

    // The last image that starts at or before this pixel.
    int image = 0;
    for (int beyond = images; beyond - image > 1;) {
        int middle = (image + beyond) / 2;
        (starts[middle] <= index ? image : beyond) = middle;
    }
    int width = sizes[2 * image], height = sizes[2 * image + 1], start = starts[image];
    int x = (index - start) % width, y = (index - start) / width, gx = 0, gy = 0;
    for (int row = -1; row <= 1; row++) {
        for (int column = -1; column <= 1; column++) {
            int value = input[start + min(max(y + row, 0), height - 1) * width + min(max(x + column, 0), width - 1)];
            gx += column * WEIGHTS[row + 1] * value;
            gy += row * WEIGHTS[column + 1] * value;
        }
    }
    output[index] = min(255, __float2int_rn(sqrtf(gx * gx + gy * gy)));
}
