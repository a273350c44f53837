#include "../show.h"

__global__ void append(int* x, int digit) { *x = *x * 10 + digit; }

int main() {
  int *x = zeros<int>(1), digit = 1;
  void* arguments[] = {&x, &digit};
  cudaKernelNodeParams kernel = {};
  kernel.func = (void*)append, kernel.gridDim = 1, kernel.blockDim = 1, kernel.kernelParams = arguments;
  cudaGraph_t graph, child;
  cudaGraphNode_t first, second, third, inner;
  cudaGraphExec_t ready;
  CHECK(cudaGraphCreate(&graph, 0)), CHECK(cudaGraphCreate(&child, 0));
  SHOW(cudaGraphAddKernelNode(&second, graph, nullptr, 0, &kernel));
  digit = 2;
  SHOW(cudaGraphAddKernelNode(&first, graph, nullptr, 0, &kernel));
  SHOW(cudaGraphAddDependencies(graph, &first, &second, nullptr, 1));
  digit = 3;
  CHECK(cudaGraphAddKernelNode(&inner, child, nullptr, 0, &kernel));
  SHOW(cudaGraphAddChildGraphNode(&third, graph, &second, 1, child));
  CHECK(cudaGraphInstantiate(&ready, graph, 0));
  CHECK(cudaGraphLaunch(ready, 0)), CHECK(cudaGraphLaunch(ready, 0));
  print_and_free("x", x, 1);
  return 0;
}
