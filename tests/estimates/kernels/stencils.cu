// Each result comes from a neighbourhood.

__global__ void jacobi(const float* in, float* out, int n) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x < 1 || y < 1 || x >= n - 1 || y >= n - 1) return;
    out[y * n + x] = 0.25f * (in[y * n + x - 1] + in[y * n + x + 1] + in[(y - 1) * n + x] + in[(y + 1) * n + x]);
}

__global__ void jacobi_tiled(const float* in, float* out, int n) {
    __shared__ float tile[18][18];
    int tx = threadIdx.x + 1, ty = threadIdx.y + 1;
    int x = blockIdx.x * 16 + threadIdx.x, y = blockIdx.y * 16 + threadIdx.y;
    tile[ty][tx] = in[y * n + x];
    if (tx == 1 && x > 0) tile[ty][0] = in[y * n + x - 1];
    if (tx == 16 && x < n - 1) tile[ty][17] = in[y * n + x + 1];
    if (ty == 1 && y > 0) tile[0][tx] = in[(y - 1) * n + x];
    if (ty == 16 && y < n - 1) tile[17][tx] = in[(y + 1) * n + x];
    __syncthreads();
    if (x < 1 || y < 1 || x >= n - 1 || y >= n - 1) return;
    out[y * n + x] = 0.25f * (tile[ty][tx - 1] + tile[ty][tx + 1] + tile[ty - 1][tx] + tile[ty + 1][tx]);
}

__constant__ float weights[81];

__global__ void convolve(const float* in, const float* mask, float* out, int n, int radius) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    float sum = 0;
    for (int dy = -radius; dy <= radius; dy++)
        for (int dx = -radius; dx <= radius; dx++)
            if (y + dy >= 0 && y + dy < n && x + dx >= 0 && x + dx < n)
                sum += in[(y + dy) * n + x + dx] * mask[(dy + radius) * (2 * radius + 1) + dx + radius];
    out[y * n + x] = sum;
}

__global__ void convolve_constant(const float* in, float* out, int n) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    float sum = 0;
    for (int dy = -3; dy <= 3; dy++)
        for (int dx = -3; dx <= 3; dx++)
            sum += in[min(max(y + dy, 0), n - 1) * n + min(max(x + dx, 0), n - 1)] * weights[(dy + 3) * 7 + dx + 3];
    out[y * n + x] = sum;
}

__global__ void convolve_tiled(const float* in, float* out, int n) {
    __shared__ float tile[22][22];
    for (int i = threadIdx.y * 16 + threadIdx.x; i < 22 * 22; i += 256) {
        int x = blockIdx.x * 16 + i % 22 - 3, y = blockIdx.y * 16 + i / 22 - 3;
        tile[i / 22][i % 22] = x >= 0 && x < n && y >= 0 && y < n ? in[y * n + x] : 0;
    }
    __syncthreads();
    float sum = 0;
    for (int dy = 0; dy < 7; dy++)
        for (int dx = 0; dx < 7; dx++) sum += tile[threadIdx.y + dy][threadIdx.x + dx] * weights[dy * 7 + dx];
    out[(blockIdx.y * 16 + threadIdx.y) * n + blockIdx.x * 16 + threadIdx.x] = sum;
}

__global__ void heat_3d(const float* in, float* out, int n) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    int z = blockIdx.z * blockDim.z + threadIdx.z, i = (z * n + y) * n + x;
    if (x < 1 || y < 1 || z < 1 || x >= n - 1 || y >= n - 1 || z >= n - 1) return;
    out[i] = 0.4f * in[i] + 0.1f * (in[i - 1] + in[i + 1] + in[i - n] + in[i + n] + in[i - n * n] + in[i + n * n]);
}

__global__ void heat_3d_marching(const float* in, float* out, int n) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x < 1 || y < 1 || x >= n - 1 || y >= n - 1) return;
    float below = in[y * n + x], here = in[(n + y) * n + x];
    for (int z = 1; z < n - 1; z++) {
        int i = (z * n + y) * n + x;
        float above = in[i + n * n];
        out[i] = 0.4f * here + 0.1f * (in[i - 1] + in[i + 1] + in[i - n] + in[i + n] + below + above);
        below = here;
        here = above;
    }
}

__global__ void life_modulo(const unsigned char* in, unsigned char* out, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x, x = i % n, y = i / n, alive = 0;
    for (int dy = -1; dy <= 1; dy++)
        for (int dx = -1; dx <= 1; dx++)
            if (dx || dy) alive += in[(y + dy + n) % n * n + (x + dx + n) % n] & 1;
    out[i] = alive == 3 || (alive == 2 && (in[i] & 1));
}

__global__ void life_masked(const unsigned char* in, unsigned char* out, int n) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y, alive = 0;
    for (int dy = -1; dy <= 1; dy++)
        for (int dx = -1; dx <= 1; dx++)
            if (dx || dy) alive += in[((y + dy) & (n - 1)) * n + ((x + dx) & (n - 1))] & 1;
    out[y * n + x] = alive == 3 || (alive == 2 && (in[y * n + x] & 1));
}

__global__ void moving_mean(const float* in, float* out, int n, int width) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i + width > n) return;
    float sum = 0;
    for (int k = 0; k < width; k++) sum += in[i + k];
    out[i] = sum / width;
}

__global__ void moving_mean_shared(const float* in, float* out, int n, int width) {
    extern __shared__ float window[];
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    window[threadIdx.x] = in[i];
    if (threadIdx.x < width) window[blockDim.x + threadIdx.x] = i + blockDim.x < n ? in[i + blockDim.x] : 0;
    __syncthreads();
    float sum = 0;
    for (int k = 0; k < width; k++) sum += window[threadIdx.x + k];
    out[i] = sum / width;
}

__global__ void median_by_sorting(const unsigned char* in, unsigned char* out, int n, int side) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x + side > n || y + side > n) return;
    int window[49], count = 0;
    for (int dy = 0; dy < side; dy++)
        for (int dx = 0; dx < side; dx++) {
            int value = in[(y + dy) * n + x + dx], k = count++;
            for (; k > 0 && window[k - 1] > value; k--) window[k] = window[k - 1];
            window[k] = value;
        }
    out[y * n + x] = window[count / 2];
}

__global__ void median_by_bits(const unsigned char* in, unsigned char* out, int n) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x + 5 > n || y + 5 > n) return;
    int window[25], median = 0;
    for (int k = 0; k < 25; k++) window[k] = in[(y + k / 5) * n + x + k % 5];
    for (int bit = 128; bit > 0; bit /= 2) {
        int below = 0;
        for (int k = 0; k < 25; k++) below += window[k] < median + bit;
        if (below <= 12) median += bit;
    }
    out[y * n + x] = median;
}
