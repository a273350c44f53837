// The threads of a warp go different ways.

template <typename T>
__device__ int escape_time(int x, int y, int n, int most) {
    T cx = T(-2) + T(3) * x / n, cy = T(-1.5) + T(3) * y / n, zx = 0, zy = 0;
    int steps = 0;
    while (zx * zx + zy * zy < 4 && steps < most) {
        T next = zx * zx - zy * zy + cx;
        zy = 2 * zx * zy + cy;
        zx = next;
        steps++;
    }
    return steps;
}

__global__ void mandelbrot(int* out, int n, int most) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    out[y * n + x] = escape_time<float>(x, y, n, most);
}

__global__ void mandelbrot_doubles(int* out, int n, int most) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    out[y * n + x] = escape_time<double>(x, y, n, most);
}

__global__ void collatz(int* out, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x, steps = 0;
    for (unsigned long long v = i + 1; v != 1; steps++) v = v % 2 ? 3 * v + 1 : v / 2;
    if (i < n) out[i] = steps;
}

__global__ void collatz_skipping(int* out, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x, steps = 0;
    for (unsigned long long v = i + 1; v != 1;) {
        if (v & 1) v = 3 * v + 1, steps++;
        int zeros = __ffsll(v) - 1;
        v >>= zeros;
        steps += zeros;
    }
    if (i < n) out[i] = steps;
}

__global__ void primes(int* is_prime, int n) {
    int v = blockIdx.x * blockDim.x + threadIdx.x + 2, prime = 1;
    for (int d = 2; d * d <= v; d++)
        if (v % d == 0) {
            prime = 0;
            break;
        }
    if (v < n) is_prime[v] = prime;
}

__global__ void primes_odd_only(int* is_prime, int n) {
    int v = 2 * (blockIdx.x * blockDim.x + threadIdx.x) + 3, prime = 1;
    for (int d = 3; d * d <= v && prime; d += 2) prime = v % d != 0;
    if (v < n) is_prime[v] = prime;
}

__device__ float one_of_four(int way, float x, int steps) {
    if (way == 0) for (int k = 0; k < steps; k++) x = x * 0.99f + 0.01f;
    else if (way == 1) for (int k = 0; k < steps; k++) x = x * x * 0.5f + 0.1f;
    else if (way == 2) for (int k = 0; k < steps; k++) x = fabsf(x - 0.3f) * 0.9f;
    else for (int k = 0; k < steps; k++) x = (x + 0.2f) * (0.8f - x);
    return x;
}

__global__ void ways_by_thread(const float* in, float* out, int steps) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    out[i] = one_of_four(i % 4, in[i], steps);
}

__global__ void ways_by_warp(const float* in, float* out, int steps) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    out[i] = one_of_four(i / 32 % 4, in[i], steps);
}

__global__ void rank_among_earlier(const float* in, int* rank, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x, below = 0;
    for (int j = 0; j < i; j++) below += in[j] < in[i];
    if (i < n) rank[i] = below;
}

__global__ void sort_tiles_bitonic(const float* in, float* out) {
    __shared__ float s[256];
    int t = threadIdx.x;
    s[t] = in[blockIdx.x * 256 + t];
    __syncthreads();
    for (int k = 2; k <= 256; k *= 2)
        for (int j = k / 2; j > 0; j /= 2) {
            int other = t ^ j;
            if (other > t && (s[t] > s[other]) == ((t & k) == 0)) {
                float kept = s[t];
                s[t] = s[other];
                s[other] = kept;
            }
            __syncthreads();
        }
    out[blockIdx.x * 256 + t] = s[t];
}

__global__ void sort_tiles_odd_even(const float* in, float* out) {
    __shared__ float s[256];
    int t = threadIdx.x;
    s[t] = in[blockIdx.x * 256 + t];
    __syncthreads();
    for (int round = 0; round < 256; round++) {
        if (t % 2 == round % 2 && t < 255 && s[t] > s[t + 1]) {
            float kept = s[t];
            s[t] = s[t + 1];
            s[t + 1] = kept;
        }
        __syncthreads();
    }
    out[blockIdx.x * 256 + t] = s[t];
}
