// A shared tile with a halo, filled by all the threads of the block together.

extern "C" __global__ void sobel(const unsigned char* input, unsigned char* output, int width, int height) {
    __shared__ int tile[10][34];
    int left = blockIdx.x * 32, top = blockIdx.y * 8, tx = threadIdx.x, ty = threadIdx.y;
    for (int k = ty * 32 + tx; k < 10 * 34; k += 256) {
        int x = min(max(left + k % 34 - 1, 0), width - 1), y = min(max(top + k / 34 - 1, 0), height - 1);
        tile[k / 34][k % 34] = input[y * width + x];
    }
    __syncthreads();
    if (left + tx >= width || top + ty >= height) return;
    const int *up = &tile[ty][tx], *row = &tile[ty + 1][tx], *down = &tile[ty + 2][tx];
    int gx = up[2] + 2 * row[2] + down[2] - up[0] - 2 * row[0] - down[0];
    int gy = down[0] + 2 * down[1] + down[2] - up[0] - 2 * up[1] - up[2];
    output[(top + ty) * width + left + tx] = min(255, (int)(sqrtf(gx * gx + gy * gy) + 0.5f));
}
