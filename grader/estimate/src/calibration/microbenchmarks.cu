// Each kernel loads one part of a card and leaves the rest idle. The buffer holds zeros, which the compiler cannot know.

#define THREAD (blockIdx.x * blockDim.x + threadIdx.x)
#define THREADS (gridDim.x * blockDim.x)

__device__ unsigned scramble(unsigned x) {
    x = (x ^ x >> 16) * 0x7feb352du;
    x = (x ^ x >> 15) * 0x846ca68bu;
    return x ^ x >> 16;
}

__global__ void nothing(unsigned* data) {}

__global__ void spin(unsigned* data, unsigned cycles) {
    for (long long start = clock64(); clock64() - start < cycles;) {}
}

// A round is 128 of the instruction: in eight chains for its rate, or in one for its latency.
#define INSTRUCTION(NAME, TYPE, STEP)                             \
    template <int CHAINS>                                         \
    __device__ void NAME(unsigned* data, unsigned rounds) {       \
        TYPE xs[CHAINS], y = data[threadIdx.x] + 1, sum = 0;      \
        for (int k = 0; k < CHAINS; k++) xs[k] = data[threadIdx.x + k] + 1; \
        _Pragma("unroll 1") for (unsigned r = 0; r < rounds; r++) \
            _Pragma("unroll") for (int k = 0; k < 128; k++) {     \
                TYPE& x = xs[k % CHAINS];                         \
                STEP;                                             \
            }                                                     \
        for (int k = 0; k < CHAINS; k++) sum += xs[k];            \
        if (sum == 12345) data[0] = 0;                            \
    }                                                             \
    __global__ void NAME##_rate(unsigned* data, unsigned rounds) { NAME<8>(data, rounds); } \
    __global__ void NAME##_latency(unsigned* data, unsigned rounds) { NAME<1>(data, rounds); }

INSTRUCTION(single, float, asm volatile("fma.rn.f32 %0, %0, %1, 0f3f000000;" : "+f"(x) : "f"(y)))
INSTRUCTION(double_, double, asm volatile("fma.rn.f64 %0, %0, %1, %1;" : "+d"(x) : "d"(y)))
INSTRUCTION(logic, unsigned, asm volatile("shf.l.wrap.b32 %0, %0, %1, %1;" : "+r"(x) : "r"(y)))
INSTRUCTION(multiply, unsigned, asm volatile("mad.lo.u32 %0, %0, %0, %1;" : "+r"(x) : "r"(y)))
INSTRUCTION(special, float, asm volatile("ex2.approx.ftz.f32 %0, %0;" : "+f"(x)))
INSTRUCTION(shuffle, unsigned, x = __shfl_sync(~0u, x, y))
__constant__ unsigned table[128];
INSTRUCTION(constant, unsigned, x = *(unsigned*)((char*)table + x - y + 4 * k) + y)
INSTRUCTION(barrier, unsigned, __syncthreads())

// A round is one multiply-add and one jump.
__global__ void jumps(unsigned* data, unsigned rounds) {
    float x = data[threadIdx.x];
#pragma unroll 1
    for (unsigned r = 0; r < rounds; r++) x = x * x + 0.1f;
    if (x == 12345) data[0] = 0;
}

// A round is 16 loads from shared memory, with `stride` words between lanes.
__global__ void shared_loads(unsigned* data, unsigned rounds, unsigned stride) {
    __shared__ unsigned words[2048];
    for (int i = threadIdx.x; i < 2048; i += blockDim.x) words[i] = data[i];
    __syncthreads();
    unsigned sum = 0;
#pragma unroll 1
    for (unsigned r = 0; r < rounds; r++)
        for (int k = 0; k < 16; k++) sum += words[((threadIdx.x % 32 * stride + r * 32) & 1023) + k * 32];
    if (sum == 12345) data[0] = 0;
}

__global__ void shared_chase(unsigned* data, unsigned rounds) {
    __shared__ unsigned words[32];
    words[threadIdx.x] = data[threadIdx.x];
    __syncthreads();
    unsigned at = words[0];
#pragma unroll 32
    for (unsigned r = 0; r < rounds; r++) at = *(unsigned*)((char*)words + at);
    if (at) data[0] = 0;
}

// The same from the first-level cache.
__global__ void cached_loads(unsigned* data, unsigned rounds, unsigned stride) {
    float sum = 0;
#pragma unroll 1
    for (unsigned r = 0; r < rounds; r++) {
        float* first = (float*)data + threadIdx.x % 32 * stride + r % 2 * 32;
        for (int k = 0; k < 16; k++) sum += first[k * 32];
    }
    if (sum == 12345) data[0] = 0;
}

// Each load's address waits for the load before, and for three instructions.
__global__ void chase(unsigned* data, unsigned rounds, unsigned words, unsigned step) {
    unsigned at = threadIdx.x;
#pragma unroll 16
    for (unsigned r = 0; r < rounds; r++) at = (at + step + data[at]) & (words - 1);
    if (at == ~0u) data[0] = 0;
}

// Reads `count` elements `stride` apart, `passes` times, with DEPTH loads under way. The first-level cache keeps none.
template <typename T, int DEPTH>
__device__ void stream_in(unsigned* data, unsigned passes, unsigned count, unsigned stride) {
    float sum = 0;
    for (unsigned pass = 0; pass < passes; pass++)
#pragma unroll 1
        for (unsigned i = blockIdx.x * blockDim.x * DEPTH + threadIdx.x; i < count; i += THREADS * DEPTH) {
            T values[DEPTH];
            for (int k = 0; k < DEPTH; k++) values[k] = __ldcg((T*)data + (size_t)(i + k * blockDim.x) * stride);
            for (int k = 0; k < DEPTH; k++)
                for (int part = 0; part < sizeof(T) / 4; part++) sum += ((float*)&values[k])[part];
        }
    if (sum == 12345) data[0] = 0;
}
__global__ void read_wide(unsigned* data, unsigned passes, unsigned count, unsigned stride) { stream_in<float4, 4>(data, passes, count, stride); }
__global__ void read_words(unsigned* data, unsigned passes, unsigned count, unsigned stride) { stream_in<float, 8>(data, passes, count, stride); }
__global__ void read_singly(unsigned* data, unsigned passes, unsigned count, unsigned stride) { stream_in<float4, 1>(data, passes, count, stride); }

// A round waits for LOADS lines that lie far apart among the first `words`.
template <int LOADS>
__device__ void far_apart(unsigned* data, unsigned rounds, unsigned words) {
    unsigned at = THREAD;
#pragma unroll 1
    for (unsigned r = 0; r < rounds; r++) {
        unsigned sum = 0;
        for (int k = 0; k < LOADS; k++) sum += __ldcg(data + ((at + k * 33000032u) & (words - 1)));
        at += sum + (THREADS | 32);
    }
    if (at == 1u << 31) data[0] = 0;
}
__global__ void one_load(unsigned* data, unsigned rounds, unsigned words) { far_apart<1>(data, rounds, words); }
__global__ void eight_loads(unsigned* data, unsigned rounds, unsigned words) { far_apart<8>(data, rounds, words); }

template <typename T>
__device__ void stream_out(unsigned* data, unsigned passes, unsigned count, unsigned stride) {
    for (unsigned pass = 0; pass < passes; pass++)
        for (unsigned i = THREAD; i < count; i += THREADS) __stcg((T*)data + (size_t)i * stride, T{});
}
__global__ void write_wide(unsigned* data, unsigned passes, unsigned count, unsigned stride) { stream_out<float4>(data, passes, count, stride); }
__global__ void write_words(unsigned* data, unsigned passes, unsigned count, unsigned stride) { stream_out<float>(data, passes, count, stride); }

__global__ void copy(unsigned* data) { ((float4*)data)[THREADS + THREAD] = ((float4*)data)[THREAD]; }

// A round touches one of the first `words` at random. Lanes in a group of `together` touch neighbouring words.
#define AT_RANDOM(NAME, ARRAY, STEP)                                                                 \
    __global__ void NAME(unsigned* data, unsigned rounds, unsigned words, unsigned together) {       \
        __shared__ unsigned own[1024];                                                               \
        unsigned sum = 0, one = data[0] + 1, group = THREAD / together, within = THREAD % together;  \
        _Pragma("unroll 4") for (unsigned r = 0; r < rounds; r++) {                                  \
            unsigned* word = ARRAY + ((scramble(group + r * THREADS) * together + within) & (words - 1)); \
            STEP;                                                                                    \
        }                                                                                            \
        if (sum == 12345) data[0] = own[one];                                                        \
    }

AT_RANDOM(random_reads, data, sum += *word)
AT_RANDOM(random_writes, data, *word = 0)
AT_RANDOM(random_adds, data, atomicAdd(word, one - 1))
AT_RANDOM(random_float_adds, data, atomicAdd((float*)word, 0.0f))
AT_RANDOM(shared_float_adds, own, atomicAdd((float*)word, 1.0f))
