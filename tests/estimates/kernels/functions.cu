// Roots, quotients and the math library, in single precision.

#define PULL(NAME, INVERSE_CUBE)                                                         \
    __global__ void NAME(const float4* bodies, float4* out, int n) {                     \
        int i = blockIdx.x * blockDim.x + threadIdx.x;                                   \
        float4 own = bodies[i], sum = {};                                                \
        for (int j = 0; j < n; j++) {                                                    \
            float4 other = bodies[j];                                                    \
            float dx = other.x - own.x, dy = other.y - own.y, dz = other.z - own.z;      \
            float r2 = dx * dx + dy * dy + dz * dz + 0.01f, f = other.w * (INVERSE_CUBE); \
            sum.x += f * dx, sum.y += f * dy, sum.z += f * dz;                           \
        }                                                                                \
        out[i] = sum;                                                                    \
    }

PULL(pull_pow, powf(r2, -1.5f))
PULL(pull_sqrt, 1 / (r2 * sqrtf(r2)))
PULL(pull_rsqrt, rsqrtf(r2) * rsqrtf(r2) * rsqrtf(r2))

__global__ void fourier(const float* in, float2* out, int n) {
    int k = blockIdx.x * blockDim.x + threadIdx.x;
    float re = 0, im = 0;
    for (int j = 0; j < n; j++) {
        float angle = 6.2831853f * (j * k % n) / n;
        re += in[j] * cosf(angle);
        im -= in[j] * sinf(angle);
    }
    out[k] = make_float2(re, im);
}

__global__ void fourier_intrinsics(const float* in, float2* out, int n) {
    int k = blockIdx.x * blockDim.x + threadIdx.x;
    float re = 0, im = 0, step = 6.2831853f / n;
    for (int j = 0; j < n; j++) {
        float angle = step * (j * k & (n - 1));
        re += in[j] * __cosf(angle);
        im -= in[j] * __sinf(angle);
    }
    out[k] = make_float2(re, im);
}

__global__ void darts(unsigned* hits, int throws) {
    unsigned state = (blockIdx.x * blockDim.x + threadIdx.x) * 2654435761u + 1, inside = 0;
    for (int k = 0; k < throws; k++) {
        state = state * 1664525u + 1013904223u;
        float x = state / 4294967296.0f;
        state = state * 1664525u + 1013904223u;
        float y = state / 4294967296.0f;
        if (x * x + y * y <= 1) inside++;
    }
    atomicAdd(hits, inside);
}

__global__ void darts_modulo(unsigned* hits, int throws, unsigned long long modulus) {
    unsigned long long state = blockIdx.x * blockDim.x + threadIdx.x + 1;
    unsigned inside = 0;
    for (int k = 0; k < throws; k++) {
        state = state * 48271 % modulus;
        float x = (float)state / modulus;
        state = state * 48271 % modulus;
        float y = (float)state / modulus;
        if (sqrtf(x * x + y * y) <= 1) inside++;
    }
    atomicAdd(hits, inside);
}

__global__ void option_prices(const float* in, float* out, int dates) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    float price = 20 + 20 * in[i], sum = 0;
    for (int date = 1; date <= dates; date++) {
        float t = 0.1f * date, d1 = (logf(price / 30) + 0.065f * t) / (0.3f * sqrtf(t)), d2 = d1 - 0.3f * sqrtf(t);
        sum += price * 0.5f * (1 + erff(d1 * 0.7071f)) - 30 * expf(-0.02f * t) * 0.5f * (1 + erff(d2 * 0.7071f));
    }
    out[i] = sum;
}

__global__ void option_prices_double_constants(const float* in, float* out, int dates) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    float price = 20 + 20 * in[i], sum = 0;
    for (int date = 1; date <= dates; date++) {
        float t = 0.1 * date, d1 = (log(price / 30.0) + 0.065 * t) / (0.3 * sqrt(t)), d2 = d1 - 0.3 * sqrt(t);
        sum += price * 0.5 * (1 + erf(d1 * 0.7071)) - 30 * exp(-0.02 * t) * 0.5 * (1 + erf(d2 * 0.7071));
    }
    out[i] = sum;
}
