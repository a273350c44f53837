// Access patterns whose counters Nsight Compute read on the card. Each runs as one block of one or two warps.

// Each thread reads element `index` of a shared array of T, after the block has filled it in order.
template <class T> __device__ __forceinline__ void gather(const int* in, int* out, int index) {
  __shared__ T s[256];
  for (int k = threadIdx.x; k < 256; k += 32) s[k] = ((const T*)in)[k];
  __syncthreads();
  ((T*)out)[threadIdx.x] = s[index];
}

// Each thread writes one element, `stride` after the last thread's, and reads its neighbour's.
template <class T> __device__ __forceinline__ void scatter(const int* in, int* out, int stride) {
  __shared__ T s[256];
  s[threadIdx.x * stride] = ((const T*)in)[threadIdx.x];
  __syncthreads();
  ((T*)out)[threadIdx.x] = s[(threadIdx.x ^ 1) * stride];
}

// launch: grid=1 block=32
__global__ void words_two_apart(const int* in, int* out, int n) {
  gather<int>(in, out, threadIdx.x * 2);
}

// launch: grid=1 block=32
__global__ void words_in_four_groups(const int* in, int* out, int n) {
  gather<int>(in, out, threadIdx.x % 4 * 32);
}

// launch: grid=1 block=32
__global__ void words_at_random(const int* in, int* out, int n) {
  gather<int>(in, out, in[threadIdx.x] & 255);
}

// launch: grid=1 block=32
__global__ void bytes_eight_apart(const int* in, int* out, int n) {
  gather<char>(in, out, threadIdx.x * 8);
}

// launch: grid=1 block=32
__global__ void doubles_in_order(const int* in, int* out, int n) {
  gather<double>(in, out, threadIdx.x + 16);
}

// launch: grid=1 block=32
__global__ void doubles_two_apart(const int* in, int* out, int n) {
  gather<double>(in, out, threadIdx.x * 2);
}

// launch: grid=1 block=32
__global__ void doubles_shared_by_pairs(const int* in, int* out, int n) {
  gather<double>(in, out, threadIdx.x / 2 * 2);
}

// launch: grid=1 block=32
__global__ void doubles_at_random(const int* in, int* out, int n) {
  gather<double>(in, out, in[threadIdx.x] & 255);
}

// launch: grid=1 block=32
__global__ void vectors_broadcast(const int* in, int* out, int n) {
  gather<int4>(in, out, n & 255);
}

// launch: grid=1 block=32
__global__ void vectors_two_apart(const int* in, int* out, int n) {
  gather<int4>(in, out, threadIdx.x * 2);
}

// launch: grid=1 block=32
__global__ void vectors_shared_by_fours(const int* in, int* out, int n) {
  gather<int4>(in, out, threadIdx.x / 4 * 8);
}

// launch: grid=1 block=32
__global__ void vectors_at_random(const int* in, int* out, int n) {
  gather<int4>(in, out, in[threadIdx.x] & 255);
}

// launch: grid=1 block=32
__global__ void words_stored_eight_apart(const int* in, int* out, int n) {
  scatter<int>(in, out, 8);
}

// launch: grid=1 block=32
__global__ void doubles_stored_four_apart(const int* in, int* out, int n) {
  scatter<double>(in, out, 4);
}

// launch: grid=1 block=32
__global__ void vectors_stored_two_apart(const int* in, int* out, int n) {
  scatter<int4>(in, out, 2);
}

// launch: grid=1 block=50
__global__ void array_of_structs(const float* in, float* out, int n) {
  float3 v = ((const float3*)in)[threadIdx.x];
  ((float3*)out)[threadIdx.x] = make_float3(v.z, v.x, v.y);
}

// launch: grid=1 block=64
__global__ void global_words_at_random(const unsigned* in, unsigned* out, int n) {
  if (threadIdx.x % 3) out[threadIdx.x * 5] = in[in[threadIdx.x] % 512];
}

// launch: grid=1 block=64
__global__ void global_doubles_broadcast_and_shifted(const double* in, double* out, int n) {
  out[threadIdx.x + 1] = in[n - 1] + in[threadIdx.x + 3];
}

// launch: grid=1 block=16x4
__global__ void global_bytes_in_rows(const int* in, int* out, int n) {
  ((char*)out)[threadIdx.y * 100 + threadIdx.x] = ((const char*)in)[threadIdx.x * 100 + threadIdx.y];
}

// launch: grid=1 block=32
__global__ void global_vectors_repeated(const int* in, int* out, int n) {
  ((int4*)out)[threadIdx.x * 3] = ((const int4*)in)[threadIdx.x % 8];
}
