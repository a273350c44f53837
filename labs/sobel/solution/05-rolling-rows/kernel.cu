// Rolling rows.
//
// Changed: a thread filters a strip eight rows high. It keeps the last two rows unpacked in registers, so each
// new row costs one load and one unpacking instead of three.
// Limit relieved: bytes in flight. Memory delivers at full speed only while enough loads are waiting, and a
// thread now asks for ten rows at once, eight of which nobody has fetched before.

constexpr int PIXELS = 16; // a thread's strip is this wide,
constexpr int ROWS = 8;    // and this high; gpu.rs has the same constants
constexpr int MAX_BLOCK = 128; // with the blocks wanted on a multiprocessor, this caps the registers

// One row of a strip as it was loaded, four pixels a word, with the pixel on each side in a low byte.
struct Packed {
    unsigned left, words[4], right;
};

// The same 18 pixels as floats, each 32,768 too large. The excess cancels in the gradients.
struct Row {
    float pixel[PIXELS + 2];
};

// Drops a byte into the mantissa of 32,768.0f: one shuffle of bytes instead of a slow conversion.
__device__ __forceinline__ float biased(unsigned word, int byte) {
    return __uint_as_float(__byte_perm(word, 0x47000000, 0x7404 + 16 * byte));
}

__device__ __forceinline__ Row unpack(const Packed& packed) {
    Row row;
    row.pixel[0] = biased(packed.left, 0);
#pragma unroll
    for (int k = 0; k < PIXELS; k++) row.pixel[k + 1] = biased(packed.words[k / 4], k % 4);
    row.pixel[PIXELS + 1] = biased(packed.right, 0);
    return row;
}

// The output pixel, in the low byte. Below 255.5 the root of an integer is at least 0.00049 away from a half,
// 30 times the error of the approximate root, so the answer is exact. Adding 2^23 rounds to an integer.
__device__ __forceinline__ unsigned magnitude(float gx, float gy) {
    float root;
    asm("sqrt.approx.ftz.f32 %0, %1;" : "=f"(root) : "f"(gx * gx + gy * gy));
    return __float_as_uint(fminf(root, 255.0f) + 8388608.0f);
}

__device__ __forceinline__ unsigned pack(const unsigned* low_bytes) {
    return __byte_perm(__byte_perm(low_bytes[0], low_bytes[1], 0x40), __byte_perm(low_bytes[2], low_bytes[3], 0x40),
                       0x5410);
}

// Both Sobel masks are a column times a row, so three neighbours share each column's sum and difference.
__device__ __forceinline__ uint4 filter(const Row& above, const Row& centre, const Row& below) {
    float sum[PIXELS + 2], difference[PIXELS + 2];
#pragma unroll
    for (int k = 0; k < PIXELS + 2; k++) {
        sum[k] = fmaf(2, centre.pixel[k], above.pixel[k] + below.pixel[k]);
        difference[k] = below.pixel[k] - above.pixel[k];
    }
    unsigned out[PIXELS];
#pragma unroll
    for (int k = 0; k < PIXELS; k++) {
        out[k] = magnitude(sum[k + 2] - sum[k], fmaf(2, difference[k + 1], difference[k] + difference[k + 2]));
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
extern "C" __global__ void __launch_bounds__(MAX_BLOCK, 5)
    sobel_aligned(const unsigned char* __restrict__ input, unsigned char* __restrict__ output, int width, int height) {
    int x = (blockIdx.x * blockDim.x + threadIdx.x) * PIXELS;
    int top = blockIdx.y * ROWS;
    if (x >= width) return;

    // All loads come first, so that they wait for memory together.
    Packed packed[ROWS + 2];
#pragma unroll
    for (int k = 0; k < ROWS + 2; k++) {
        unsigned row = row_start(top - 1 + k, width, height);
        uint4 own = *(const uint4*)&input[row + x];
        packed[k] = {input[row + max(x - 1, 0)], {own.x, own.y, own.z, own.w}, input[row + min(x + PIXELS, width - 1)]};
    }

    Row above = unpack(packed[0]), centre = unpack(packed[1]);
#pragma unroll
    for (int k = 0; k < ROWS; k++) {
        Row below = unpack(packed[k + 2]);
        uint4 result = filter(above, centre, below);
        if (top + k < height) *(uint4*)&output[(unsigned)(top + k) * width + x] = result;
        above = centre;
        centre = below;
    }
}

// For all other widths, whose rows do not start on a 16-byte boundary: one thread a pixel.
extern "C" __global__ void sobel_pixels(const unsigned char* input, unsigned char* output, int width, int height) {
    int x = blockIdx.x * blockDim.x + threadIdx.x;
    int y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x < width && y < height) output[(unsigned)y * width + x] = filter_pixel(input, x, y, width, height);
}
