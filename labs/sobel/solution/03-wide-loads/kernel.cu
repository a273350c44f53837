// Wide loads and stores.
//
// Changed: a thread filters 16 neighbouring pixels, which it loads and stores 16 bytes at a time. Such an access
// must start on a 16-byte boundary, so other widths stay with one thread a pixel.
// Limit relieved: the number of instructions. Addresses, clamps and loads are paid once for 16 pixels, and a warp
// moves 512 bytes with an instruction that moved 32.

constexpr int PIXELS = 16; // a thread filters this many; gpu.rs has the same constant

// A thread's part of one row as it was loaded, four pixels a word, with the pixel on each side in a low byte.
struct Packed {
    unsigned left, words[4], right;
};

// The same 18 pixels, one in each register.
struct Row {
    int pixel[PIXELS + 2];
};

__device__ __forceinline__ Row unpack(const Packed& packed) {
    Row row;
    row.pixel[0] = packed.left;
#pragma unroll
    for (int k = 0; k < PIXELS; k++) row.pixel[k + 1] = packed.words[k / 4] >> k % 4 * 8 & 255;
    row.pixel[PIXELS + 1] = packed.right;
    return row;
}

__device__ __forceinline__ unsigned magnitude(int gx, int gy) {
    return min(255, (int)(sqrtf(gx * gx + gy * gy) + 0.5f));
}

__device__ __forceinline__ unsigned pack(const unsigned* bytes) {
    return bytes[0] | bytes[1] << 8 | bytes[2] << 16 | bytes[3] << 24;
}

// Both Sobel masks are a column times a row, so three neighbours share each column's sum and difference.
__device__ __forceinline__ uint4 filter(const Row& above, const Row& centre, const Row& below) {
    int sum[PIXELS + 2], difference[PIXELS + 2];
#pragma unroll
    for (int k = 0; k < PIXELS + 2; k++) {
        sum[k] = above.pixel[k] + 2 * centre.pixel[k] + below.pixel[k];
        difference[k] = below.pixel[k] - above.pixel[k];
    }
    unsigned out[PIXELS];
#pragma unroll
    for (int k = 0; k < PIXELS; k++) {
        out[k] = magnitude(sum[k + 2] - sum[k], difference[k] + 2 * difference[k + 1] + difference[k + 2]);
    }
    return make_uint4(pack(out), pack(out + 4), pack(out + 8), pack(out + 12));
}

// Where row y starts, or the nearest row that exists.
__device__ __forceinline__ unsigned row_start(int y, int width, int height) {
    return (unsigned)min(max(y, 0), height - 1) * width;
}

// Filters the pixel (x, y) alone.
__device__ __forceinline__ unsigned char filter_pixel(const unsigned char* input, int x, int y, int width, int height) {
    const unsigned char* above = input + row_start(y - 1, width, height);
    const unsigned char* centre = input + row_start(y, width, height);
    const unsigned char* below = input + row_start(y + 1, width, height);
    int left = max(x - 1, 0), right = min(x + 1, width - 1);
    int gx = above[right] + 2 * centre[right] + below[right] - above[left] - 2 * centre[left] - below[left];
    int gy = below[left] + 2 * below[x] + below[right] - above[left] - 2 * above[x] - above[right];
    return magnitude(gx, gy);
}

// For widths that are a multiple of 16.
extern "C" __global__ void
sobel_aligned(const unsigned char* __restrict__ input, unsigned char* __restrict__ output, int width, int height) {
    int x = (blockIdx.x * blockDim.x + threadIdx.x) * PIXELS;
    int y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= width || y >= height) return;

    Packed packed[3];
#pragma unroll
    for (int k = 0; k < 3; k++) {
        unsigned row = row_start(y - 1 + k, width, height);
        uint4 own = *(const uint4*)&input[row + x];
        packed[k] = {input[row + max(x - 1, 0)], {own.x, own.y, own.z, own.w}, input[row + min(x + PIXELS, width - 1)]};
    }
    *(uint4*)&output[(unsigned)y * width + x] = filter(unpack(packed[0]), unpack(packed[1]), unpack(packed[2]));
}

// For all other widths, whose rows do not start on a 16-byte boundary: one thread a pixel.
extern "C" __global__ void sobel_pixels(const unsigned char* input, unsigned char* output, int width, int height) {
    int x = blockIdx.x * blockDim.x + threadIdx.x;
    int y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x < width && y < height) output[(unsigned)y * width + x] = filter_pixel(input, x, y, width, height);
}
