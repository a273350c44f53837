// An error that is not sticky stays until it is fetched, and no other call returns it.
#include "../show.h"

__global__ void nothing() {}

void say(const char* what, cudaError_t status) { printf("%s: %d\n", what, status); }

int main() {
  nothing<<<1, 2000>>>();
  say("wait", cudaDeviceSynchronize());
  nothing<<<1, 1>>>();
  say("peek", cudaPeekAtLastError());
  say("peek", cudaPeekAtLastError());
  say("another error", cudaSetDevice(99));
  say("get", cudaGetLastError());
  say("get", cudaGetLastError());
  return 0;
}
