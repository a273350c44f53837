// Features of C++ that compile to unusual PTX, and harmless uses of unset values.

__device__ int thread_id() { return blockIdx.x * blockDim.x + threadIdx.x; }

__device__ __noinline__ int fibonacci(int k) { return k < 2 ? k : fibonacci(k - 1) + fibonacci(k - 2); }

// launch: grid=2 block=64
__global__ void recursion(const unsigned* in, unsigned* out, int n) {
  out[thread_id()] = fibonacci(in[thread_id()] % 9);
}

__device__ __noinline__ void fill(int* outer, int depth) {
  int inner[2] = {depth, outer[0]};
  if (depth > 0) fill(inner, depth - 1);
  outer[1] += inner[1] * 3 + inner[0];
}

// launch: grid=2 block=64
__global__ void pointers_into_outer_frames(const int* in, int* out, int n) {
  int pair[2] = {in[thread_id()], 1};
  fill(pair, threadIdx.x % 5);
  out[thread_id()] = pair[1];
}

__device__ __noinline__ int twice(int x) { return 2 * x; }
__device__ __noinline__ int square(int x) { return x * x; }
__device__ int (*table[2])(int) = {twice, square};

__global__ void function_pointers(const int* in, int* out, int n) {
  int (*chosen)(int) = threadIdx.x % 3 ? twice : square;
  out[thread_id()] = chosen(table[in[thread_id()] & 1](threadIdx.x));
}

struct Shape {
  __device__ virtual int area() const { return 0; }
};
struct Box : Shape {
  int side;
  __device__ int area() const override { return side * side; }
};
struct Wedge : Box {
  __device__ int area() const override { return side * side / 2; }
};

__global__ void virtual_calls(const int* in, int* out, int n) {
  Box box;
  Wedge wedge;
  box.side = wedge.side = in[thread_id()];
  const Shape* shape = box.side % 2 ? &box : &wedge;
  out[thread_id()] = shape->area();
}

__global__ void switches_and_jumps(const unsigned* in, unsigned* out, int n) {
  unsigned x = in[thread_id()];
  for (int round = 0; round < 6; round++) {
    switch (x % 9) {
      case 0: x += 17;
      case 1: x ^= x >> 3; break;
      case 2: x *= 5; continue;
      case 3: x = ~x; break;
      case 4: goto done;
      case 5: x /= 7; break;
      case 6: if (round > 3) return;
      default: x = x << 5 | x >> 27;
    }
    x++;
  }
done:
  out[thread_id()] = x;
}

__global__ void median_in_a_local_array(const int* in, int* out, int n) {
  int window[9];
  for (int k = 0; k < 9; k++) {
    int value = in[(thread_id() + k) % n], at = k;
    for (; at > 0 && window[at - 1] > value; at--) window[at] = window[at - 1];
    window[at] = value;
  }
  out[thread_id()] = window[4];
}

__global__ void pointers_that_walk_arrays(const int* in, int* out, int n) {
  short first[6], second[2][3];
  for (short* p = first; p != first + 6; p++) *p = in[(thread_id() + (p - first)) % n];
  short* to = &second[0][0];
  for (short* p = first + 6; p != first;) *to++ = *--p;
  const short* chosen = threadIdx.x % 2 ? first + 3 : second[1];
  out[thread_id()] = chosen[-1] * chosen[2];
}

struct Padded {
  char tag;
  double value;
  short small;
};

__device__ __noinline__ Padded scaled(Padded p, int by) {
  p.value *= by, p.small += by;
  return p;
}

// launch: grid=1 block=128
__global__ void structs_with_padding(const int* in, int* out, int n) {
  __shared__ Padded staged[128];
  int t = threadIdx.x;
  Padded mine, *scratch = (Padded*)(out + 1024);
  mine.tag = t, mine.value = in[t], mine.small = in[t + 1];
  staged[t] = scaled(mine, 3);
  __syncthreads();
  scratch[t] = staged[127 - t];
  __syncthreads();
  Padded other = scratch[t ^ 1];
  out[t] = other.tag + (int)other.value + other.small;
  __syncthreads();
  for (int word = 0; word < 6; word++) out[1024 + t * 6 + word] = 0;
}

struct Stack {
  int size, items[63];
};

__device__ __noinline__ int top(Stack stack, int below) { return stack.items[stack.size - 1 - below]; }

// launch: grid=1 block=32
__global__ void large_struct_that_is_mostly_unset(const int* in, int* out, int n) {
  int t = threadIdx.x;
  Stack stack, *scratch = (Stack*)(out + 1024);
  for (stack.size = 0; stack.size < 2 + t % 3; stack.size++) stack.items[stack.size] = in[t + stack.size];
  scratch[t] = stack;
  __syncwarp();
  out[t] = top(scratch[t ^ 1], t % 2);
  __syncwarp();
  for (int word = 0; word < 64; word++) out[1024 + t * 64 + word] = 0;
}

// launch: grid=2
__global__ void vector_with_an_unused_lane(const float* in, float* out, int n) {
  int i = thread_id();
  float4 v, *scratch = (float4*)(out + 2048);
  v.x = in[i], v.y = in[i] * 2, v.z = in[i] + 1;
  scratch[i] = v;
  __syncthreads();
  float4 other = scratch[i ^ 3];
  out[i] = other.x * other.y - other.z;
  __syncthreads();
  scratch[i].w = 0;
}

struct Flags {
  unsigned low : 3, unused : 6;
  int high : 11;
};

__global__ void bit_fields_and_unions(const int* in, int* out, int n) {
  Flags flags;
  flags.low = in[thread_id()], flags.high = in[thread_id()];
  union {
    unsigned word;
    unsigned char bytes[4];
  } parts;
  parts.bytes[0] = threadIdx.x, parts.bytes[2] = blockIdx.x;
  out[thread_id()] = flags.low * flags.high + (parts.word & 0x00ff00ff);
}

__global__ void unset_values_that_are_discarded(const int* in, int* out, int n) {
  __shared__ int s[256];
  int t = threadIdx.x, maybe;
  if (t < 100) s[t] = maybe = in[thread_id()];
  __syncthreads();
  int doubled = s[255 - t] * 2;
  out[thread_id()] = (t < 100 ? maybe : 0) + (t > 155 ? doubled : 1);
}

__global__ void wide_and_narrow_integers(const int* in, int* out, int n) {
  long long wide = (long long)in[thread_id()] * 0x1234567891ll;
  signed char tiny = in[thread_id()];
  unsigned short small = wide >> 9;
  int divisor = in[(thread_id() + 1) % n] | 1, signs = wide % divisor < 0;
  out[thread_id()] = wide / divisor % 1000003 + __mul64hi(wide, wide) + tiny / 3 + small % 7 + signs;
}

__global__ void bit_intrinsics(const unsigned* in, unsigned* out, int n) {
  unsigned a = in[thread_id()], b = in[n - 1 - thread_id()];
  out[thread_id()] = __brev(a) + __clz(b >> (a % 32)) + __ffs(a) + __popcll((unsigned long long)a * b) +
                     __umulhi(a, b) + __byte_perm(a, b, a & 0x7777) + __funnelshift_r(a, b, a % 32) +
                     __usad(a, b, 3) + __mul24(a, b);
}

// launch: compiler=nvrtc
__global__ void packed_intrinsics(const unsigned* in, unsigned* out, int n) {
  unsigned a = in[thread_id()], b = in[n - 1 - thread_id()], mixed = 0;
  unsigned results[] = {__vadd4(a, b),    __vabsdiffu4(a, b), __vaddus4(a, b),    __vsubss2(a, b),
                        __vavgu4(a, b),   __vmaxs2(a, b),     __vminu4(a, b),     __vcmpgtu4(a, b),
                        __vsadu4(a, b),   __vabsss4(a),       __vneg2(b),         __vsetles2(a, b),
                        __vhaddu2(a, b),  __dp4a(a, b, 1u),   __vabsdiffs2(a, b), __viaddmin_s16x2(a, b, 9)};
  for (unsigned result : results) mixed = mixed * 31 + result;
  out[thread_id()] = mixed;
}

__device__ const char greeting[] = "no card needed";
struct Setting {
  short scale;
  double offset;
};
__constant__ Setting settings[2] = {{3, 0.5}, {-7, 1e3}};
__device__ int counts[4] = {1, 2};
__device__ int* all_counts = counts;

__global__ void initialised_variables(const int* in, int* out, int n) {
  int t = threadIdx.x;
  out[thread_id()] = greeting[t % 15] * settings[t % 2].scale + settings[t / 128].offset + all_counts[t % 3];
}

__device__ __noinline__ int read_from_anywhere(const int* p) { return *p; }

__global__ void one_pointer_into_three_spaces(const int* in, int* out, int n) {
  __shared__ int s[256];
  int t = threadIdx.x, mine = t * t;
  s[t] = -t;
  out[thread_id()] = read_from_anywhere(t % 3 == 0 ? &mine : t % 3 == 1 ? s + t : in + t);
}

// launch: grid=4
__global__ void cache_hints_and_vectors(const unsigned* in, unsigned* out, int n) {
  int i = thread_id();
  uint4 v = __ldg((const uint4*)in + i);
  uchar4 bytes = ((const uchar4*)in)[i];
  ushort2 halves = ((const ushort2*)in)[i + 1];
  asm volatile("st.global.cs.v4.u32 [%0], {%1, %2, %3, %4};"
               ::"l"((uint4*)out + i), "r"(v.w + bytes.z), "r"(v.x), "r"(v.y * halves.y), "r"(v.z));
}

// launch: grid=2 block=64
__global__ void heap_in_a_kernel(const int* in, int* out, int n) {
  int count = 1 + threadIdx.x % 5, *items = (int*)malloc(count * sizeof(int));
  for (int k = 0; k < count; k++) items[k] = in[thread_id() + k];
  for (int k = 0; k < count; k++) out[thread_id()] += items[k] * items[count - 1 - k];
  free(items);
}

// launch: grid=4
__global__ void asynchronous_copy(const int* in, int* out, int n) {
  __shared__ int4 s[256];
  asm volatile("{ .reg .u64 to; cvta.to.shared.u64 to, %0; cp.async.cg.shared.global [to], [%1], 16; }"
               ::"l"(s + threadIdx.x), "l"(in + 4 * thread_id()) : "memory");
  asm volatile("cp.async.wait_all;" ::: "memory");
  __syncthreads();
  ((int4*)out)[thread_id()] = s[255 - threadIdx.x];
}
