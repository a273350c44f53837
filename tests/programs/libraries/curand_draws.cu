#include <curand_kernel.h>
#include "../show.h"

__global__ void seed(curandState* states) { curand_init(1234, threadIdx.x, 0, &states[threadIdx.x]); }

__global__ void draw(curandState* states, unsigned* bits, float* uniform, int* normal) {
  int i = threadIdx.x;
  curandStatePhilox4_32_10_t philox;
  curand_init(99, i, 0, &philox);
  bits[i] = curand(&philox) % 1000000;
  uniform[i] = curand_uniform(&states[i]);
  normal[i] = 100 * curand_normal(&states[i]);
}

int main() {
  curandState* states;
  CHECK(cudaMalloc(&states, 4 * sizeof *states));
  unsigned* bits = zeros<unsigned>(4);
  float* uniform = zeros<float>(4);
  int* normal = zeros<int>(4);
  seed<<<1, 4>>>(states);
  draw<<<1, 4>>>(states, bits, uniform, normal);
  print_and_free("bits", bits, 4), print_and_free("uniform", uniform, 4), print_and_free("normal", normal, 4);
  CHECK(cudaFree(states));
  return 0;
}
