// The runtime works before `main` and after it.
#include "../show.h"

__global__ void mark(int* x) { *x = 11; }

struct Buffer {
  int* device = zeros<int>(1);
  ~Buffer() { cudaFree(device); }
};

int main() {
  static Buffer buffer;
  int value;
  mark<<<1, 1>>>(buffer.device);
  CHECK(cudaMemcpy(&value, buffer.device, sizeof value, cudaMemcpyDeviceToHost));
  printf("%d\n", value);
  return 0;
}
