// Tiles in shared memory: the textbook move for a stencil, and here a step backwards.
//
// Changed: a block copies its pixels and their one-pixel border into shared memory, so that each byte is loaded
// from global memory about once instead of eight times.
// Limit relieved: repeated loads, which the cache was already absorbing. The plain kernel runs far below the
// roofline's slope because it spends dozens of instructions on every byte, and this one adds more and a barrier.

constexpr int BLOCK_X = 32, MAX_BLOCK_Y = 32;

extern "C" __global__ void sobel(const unsigned char* input, unsigned char* output, int width, int height) {
    __shared__ unsigned char tile[MAX_BLOCK_Y + 2][BLOCK_X + 2];
    int left = blockIdx.x * BLOCK_X, top = blockIdx.y * blockDim.y;
    for (int row = threadIdx.y; row < (int)blockDim.y + 2; row += blockDim.y) {
        const unsigned char* source = input + (size_t)min(max(top + row - 1, 0), height - 1) * width;
        for (int column = threadIdx.x; column < BLOCK_X + 2; column += BLOCK_X) {
            tile[row][column] = source[min(max(left + column - 1, 0), width - 1)];
        }
    }
    __syncthreads();

    int x = left + threadIdx.x, y = top + threadIdx.y;
    if (x >= width || y >= height) return;
    const unsigned char* above = &tile[threadIdx.y][threadIdx.x];
    const unsigned char* centre = &tile[threadIdx.y + 1][threadIdx.x];
    const unsigned char* below = &tile[threadIdx.y + 2][threadIdx.x];
    int gx = above[2] + 2 * centre[2] + below[2] - above[0] - 2 * centre[0] - below[0];
    int gy = below[0] + 2 * below[1] + below[2] - above[0] - 2 * above[1] - above[2];
    output[(size_t)y * width + x] = min(255, (int)(sqrtf(gx * gx + gy * gy) + 0.5f));
}
