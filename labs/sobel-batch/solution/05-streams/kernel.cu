// One launch for a whole group of images, and one thread a pixel. A thread finds its image in a table.
//
// Changed from the first rung: a launch costs microseconds, which is longer than a small image takes.

// The table has one entry an image: where it starts in the batch, its width and its height.
constexpr int START = 0, WIDTH = 1, HEIGHT = 2, FIELDS = 3;

// `table` begins at the group's first image, and `input` and `output` at that image's first pixel.
extern "C" __global__ void sobel_group(const unsigned char* __restrict__ input, unsigned char* __restrict__ output,
                                       const int* __restrict__ table, int images, int pixels) {
    int index = blockIdx.x * blockDim.x + threadIdx.x;
    if (index >= pixels) return;

    // Neighbouring threads nearly always take the same turns in this search, and share its loads.
    int in_batch = table[START] + index, low = 0;
    for (int high = images; high - low > 1;) {
        int middle = (low + high) / 2;
        if (table[middle * FIELDS + START] <= in_batch) low = middle;
        else high = middle;
    }
    const int* image = table + low * FIELDS;
    unsigned width = image[WIDTH], at = in_batch - image[START], y = at / width, x = at - y * width;

    const unsigned char* row = input + index;
    const unsigned char* up = y > 0 ? row - width : row;
    const unsigned char* down = y + 1 < image[HEIGHT] ? row + width : row;
    int left = x > 0 ? -1 : 0, right = x + 1 < width ? 1 : 0;
    int gx = (up[right] + 2 * row[right] + down[right]) - (up[left] + 2 * row[left] + down[left]);
    int gy = (down[left] + 2 * down[0] + down[right]) - (up[left] + 2 * up[0] + up[right]);
    output[index] = min(255, __float2int_rn(sqrtf(gx * gx + gy * gy)));
}
