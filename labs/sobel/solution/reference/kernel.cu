// Any width and height.
//
// Changed: the rung below is fast only when every row starts on a 16-byte boundary. Here other widths get a
// kernel of their own, `sobel_ragged`, which loads and stores at aligned addresses all the same and shifts the
// bytes into place in registers. `sobel_aligned` is the rung below, with room for taller images.
// Limit relieved: at an odd width, the number of memory instructions, from ten a pixel to about one for two.

constexpr int WARP = 32;
constexpr unsigned ALL_LANES = 0xffffffff;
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

// A grid is at most 65,535 blocks high, so a taller image goes on in z.
__device__ __forceinline__ int strip_top() {
    return (blockIdx.z * gridDim.y + blockIdx.y) * ROWS;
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
    int top = strip_top();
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

// At other widths the output is still written in aligned chunks of 16 bytes, which start at a different column
// in each row. Strips write the chunks that are well inside a row, and so need not think about its ends.
constexpr int LEFT_RIM = 2 * PIXELS, RIGHT_RIM = 40;

__device__ __forceinline__ bool chunk_is_inside(int column, int width) {
    return column >= PIXELS && column <= width - RIGHT_RIM;
}

// The rest of `ROWS` rows, a pixel at a time.
__device__ __forceinline__ void filter_rim(const unsigned char* input, unsigned char* output, int top, int width,
                                           int height) {
    constexpr int RIM = LEFT_RIM + RIGHT_RIM;
    int rim = min(RIM, width);
    for (int k = threadIdx.x; k < min(ROWS, height - top) * rim; k += blockDim.x) {
        int y = top + k / rim;
        int x = k % rim < LEFT_RIM ? k % rim : width - rim + k % rim;
        unsigned at = (unsigned)y * width + x;
        if (!chunk_is_inside(x - (int)(at % PIXELS), width)) output[at] = filter_pixel(input, x, y, width, height);
    }
}

// The 18 pixels around byte `at` lie within six aligned words. At the two ends of the image the words are moved
// to stay inside it, which spoils only pixels of the rim.
__device__ __forceinline__ Packed load_unaligned(const unsigned char* __restrict__ input, unsigned at, unsigned size) {
    const unsigned* word = (const unsigned*)input + min((max(at, 1u) - 1) / 4, size / 4 - 6);
    unsigned shift = (at - 1) % 4 * 8;
    Packed packed;
    packed.left = word[0] >> shift;
#pragma unroll
    for (int k = 0; k < 4; k++) packed.words[k] = __funnelshift_rc(word[k], word[k + 1], shift + 8);
    packed.right = __funnelshift_rc(word[4], word[5], shift + 8);
    return packed;
}

// This lane's 16 bytes without the first `skip`, filled up from those of the next lane. Registers cannot be
// indexed at run time, so the words move down by two, then by one, and then by the odd bytes.
__device__ __forceinline__ uint4 slide(uint4 own, unsigned skip) {
    unsigned word[8] = {own.x, own.y, own.z, own.w};
#pragma unroll
    for (int k = 0; k < 4; k++) word[k + 4] = __shfl_down_sync(ALL_LANES, word[k], 1);
#pragma unroll
    for (int k = 0; k < 6; k++) word[k] = skip & 8 ? word[k + 2] : word[k];
#pragma unroll
    for (int k = 0; k < 5; k++) word[k] = skip & 4 ? word[k + 1] : word[k];
#pragma unroll
    for (int k = 0; k < 4; k++) word[k] = __funnelshift_r(word[k], word[k + 1], skip % 4 * 8);
    return make_uint4(word[0], word[1], word[2], word[3]);
}

// For all other widths. A warp's last lane only lends its pixels to `slide`, so warps overlap by one strip.
// The last block of each row of the grid does the rim.
extern "C" __global__ void __launch_bounds__(MAX_BLOCK, 4)
    sobel_ragged(const unsigned char* __restrict__ input, unsigned char* __restrict__ output, int width, int height) {
    int top = strip_top();
    if (blockIdx.x == gridDim.x - 1) return filter_rim(input, output, top, width, height);

    int lane = threadIdx.x % WARP;
    int warp_x = (blockIdx.x * blockDim.x + threadIdx.x) / WARP * (WARP - 1) * PIXELS;
    if (warp_x > width - RIGHT_RIM) return;
    int x = warp_x + lane * PIXELS;

    Packed packed[ROWS + 2];
#pragma unroll
    for (int k = 0; k < ROWS + 2; k++) {
        packed[k] = load_unaligned(input, row_start(top - 1 + k, width, height) + x, (unsigned)width * height);
    }

    Row above = unpack(packed[0]), centre = unpack(packed[1]);
#pragma unroll
    for (int k = 0; k < ROWS; k++) {
        Row below = unpack(packed[k + 2]);
        unsigned row = (unsigned)(top + k) * width;
        unsigned skip = (0 - row) % PIXELS;
        uint4 chunk = slide(filter(above, centre, below), skip);
        if (top + k < height && lane < WARP - 1 && chunk_is_inside(x + skip, width)) {
            *(uint4*)&output[row + x + skip] = chunk;
        }
        above = centre;
        centre = below;
    }
}
