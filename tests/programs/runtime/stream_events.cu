#include "../show.h"

__global__ void append(int* x, int digit) { *x = *x * 10 + digit; }

int main() {
  int* x = zeros<int>(1);
  CHECK(cudaDeviceSynchronize());
  cudaStream_t streams[2];
  cudaEvent_t done;
  for (auto& stream : streams) CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  CHECK(cudaEventCreateWithFlags(&done, cudaEventDisableTiming));
  for (int step = 0; step < 6; step++) {
    CHECK(cudaStreamWaitEvent(streams[step % 2], done, 0));
    append<<<1, 1, 0, streams[step % 2]>>>(x, step + 1);
    CHECK(cudaEventRecord(done, streams[step % 2]));
  }
  CHECK(cudaEventSynchronize(done));
  print_and_free("x", x, 1);
  for (auto stream : streams) CHECK(cudaStreamDestroy(stream));
  CHECK(cudaEventDestroy(done));
  return 0;
}
