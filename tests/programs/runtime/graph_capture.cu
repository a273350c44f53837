#include "../show.h"

__global__ void add(int* x, int amount) { *x += amount; }

int main() {
  int *x = zeros<int>(2), *host;
  cudaStream_t main_stream, side;
  cudaEvent_t fork, join;
  cudaGraph_t graph;
  cudaGraphExec_t ready;
  cudaStreamCaptureStatus capturing;
  size_t nodes;
  CHECK(cudaMallocHost(&host, 8)), CHECK(cudaStreamCreate(&main_stream)), CHECK(cudaStreamCreate(&side));
  CHECK(cudaEventCreate(&fork)), CHECK(cudaEventCreate(&join));
  SHOW(cudaStreamBeginCapture(0, cudaStreamCaptureModeGlobal));
  SHOW(cudaStreamBeginCapture(main_stream, cudaStreamCaptureModeGlobal));
  CHECK(cudaEventRecord(fork, main_stream)), CHECK(cudaStreamWaitEvent(side, fork));
  add<<<1, 1, 0, main_stream>>>(x, 1);
  add<<<1, 1, 0, side>>>(x + 1, 10);
  CHECK(cudaStreamIsCapturing(side, &capturing));
  CHECK(cudaEventRecord(join, side)), CHECK(cudaStreamWaitEvent(main_stream, join));
  CHECK(cudaMemcpyAsync(host, x, 8, cudaMemcpyDeviceToHost, main_stream));
  SHOW(cudaStreamEndCapture(main_stream, &graph));
  CHECK(cudaGraphGetNodes(graph, nullptr, &nodes));
  printf("capturing %d, %zu nodes\n", capturing, nodes);
  SHOW(cudaGraphInstantiate(&ready, graph, nullptr, nullptr, 0));
  SHOW(cudaGraphDestroy(graph));
  for (int round = 0; round < 3; round++) CHECK(cudaGraphLaunch(ready, side));
  CHECK(cudaStreamSynchronize(side));
  print("host", host, 2);
  SHOW(cudaStreamEndCapture(main_stream, &graph));
  CHECK(cudaGraphExecDestroy(ready)), CHECK(cudaFree(x)), CHECK(cudaFreeHost(host));
  return 0;
}
