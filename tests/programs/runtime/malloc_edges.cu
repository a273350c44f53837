#include "../show.h"

int main() {
  char *none = (char*)1, *small, *vast = (char*)1;
  SHOW(cudaMalloc(&none, 0));
  SHOW(cudaMalloc(&small, 1));
  SHOW(cudaMalloc(&vast, (size_t)1 << 50));
  SHOW(cudaMalloc((void**)nullptr, 16));
  printf("empty is null: %d, aligned: %d, vast is null: %d\n", !none, (size_t)small % 256 == 0, !vast);
  SHOW(cudaFree(nullptr));
  SHOW(cudaFree(small));
  SHOW(cudaFreeHost(nullptr));
  SHOW(cudaMallocHost(&none, 0));
  SHOW(cudaMallocManaged(&none, 0));
  SHOW(cudaMallocManaged(&none, 16, 77));
  SHOW(cudaHostAlloc(&none, 16, 4096));
  return 0;
}
