// The definition. Keep the weights and the border rule as in baseline/cpu.rs.
// Each thread goes down a column, and keeps what it knows of two rows for the pixel below.

const int ROWS = 16;

__device__ int inside(int at, int size) { return min(max(at, 0), size - 1); }

extern "C" __global__ void sobel(const unsigned char* input, unsigned char* output, int width, int height) {
    const int WEIGHTS[3] = {1, 2, 1};
    int x = blockIdx.x * blockDim.x + threadIdx.x;
    int top = (blockIdx.y * blockDim.y + threadIdx.y) * ROWS;
    if (x >= width || top >= height) return;

    int left = inside(x - 1, width), right = inside(x + 1, width);
    int difference[ROWS + 2], sum[ROWS + 2];
#pragma unroll
    for (int i = 0; i < ROWS + 2; i++) {
        const unsigned char* row = input + inside(min(top + i - 1, height), height) * width;
        difference[i] = row[right] - row[left];
        sum[i] = WEIGHTS[0] * row[left] + WEIGHTS[1] * row[x] + WEIGHTS[2] * row[right];
    }
#pragma unroll
    for (int i = 0; i < ROWS; i++) {
        int gx = WEIGHTS[0] * difference[i] + WEIGHTS[1] * difference[i + 1] + WEIGHTS[2] * difference[i + 2];
        int gy = sum[i + 2] - sum[i];
        if (top + i < height) output[(top + i) * width + x] = min(255, __float2int_rn(sqrtf(gx * gx + gy * gy)));
    }
}
