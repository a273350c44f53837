#include "../show.h"

int main() {
  int least, greatest, priority;
  unsigned flags;
  cudaStream_t stream;
  SHOW(cudaDeviceGetStreamPriorityRange(&least, &greatest));
  SHOW(cudaStreamCreateWithPriority(&stream, cudaStreamNonBlocking, -100));
  SHOW(cudaStreamGetPriority(stream, &priority));
  SHOW(cudaStreamGetFlags(stream, &flags));
  printf("from %d to %d: priority %d, flags %u\n", least, greatest, priority, flags);
  SHOW(cudaStreamQuery(stream));
  SHOW(cudaStreamDestroy(stream));
  SHOW(cudaStreamCreateWithFlags(&stream, 64));
  SHOW(cudaStreamDestroy(0));
  return 0;
}
