// Double precision.

__global__ void pi_by_strips(double* out, int strips) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    double sum = 0, width = 1.0 / strips;
    for (int k = i; k < strips; k += gridDim.x * blockDim.x) {
        double x = (k + 0.5) * width;
        sum += 4 / (1 + x * x);
    }
    out[i] = sum * width;
}

__global__ void pi_by_circle(double* out, int strips) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    double sum = 0;
    for (int k = i; k < strips; k += gridDim.x * blockDim.x) sum += 4 * sqrt(1 - pow((k + 0.5) / strips, 2.0));
    out[i] = sum / strips;
}

__global__ void polynomial_horner(const double* x, const double* c, double* out, int degree) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    double value = 0;
    for (int k = degree; k >= 0; k--) value = value * x[i] + c[k];
    out[i] = value;
}

__global__ void polynomial_pow(const double* x, const double* c, double* out, int degree) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    double value = 0;
    for (int k = 0; k <= degree; k++) value += c[k] * pow(x[i], (double)k);
    out[i] = value;
}

__global__ void dgemm(const double* a, const double* b, double* c, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x, row = i / n, col = i % n;
    if (row >= n) return;
    double sum = 0;
    for (int k = 0; k < n; k++) sum += a[row * n + k] * b[k * n + col];
    c[i] = sum;
}

__global__ void dgemm_tiled(const double* a, const double* b, double* c, int n) {
    __shared__ double as[16][16], bs[16][16];
    int tx = threadIdx.x, ty = threadIdx.y, col = blockIdx.x * 16 + tx, row = blockIdx.y * 16 + ty;
    double sum = 0;
    for (int t = 0; t < n; t += 16) {
        as[ty][tx] = a[row * n + t + tx];
        bs[ty][tx] = b[(t + ty) * n + col];
        __syncthreads();
        for (int k = 0; k < 16; k++) sum += as[ty][k] * bs[k][tx];
        __syncthreads();
    }
    c[row * n + col] = sum;
}

__global__ void pendulums(const double* start, double* out, int steps) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    double angle = start[i], speed = 0;
    for (int k = 0; k < steps; k++) {
        speed -= 0.01 * sin(angle);
        angle += 0.01 * speed;
    }
    out[i] = angle;
}

__global__ void pendulums_series(const double* start, double* out, int steps) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    double angle = start[i], speed = 0;
    for (int k = 0; k < steps; k++) {
        double square = angle * angle;
        speed -= 0.01 * angle * (1 - square * (1.0 / 6 - square * (1.0 / 120)));
        angle += 0.01 * speed;
    }
    out[i] = angle;
}
