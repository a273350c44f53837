#include <cuda_profiler_api.h>
#include "../show.h"

int main() {
  CHECK(cudaFree(nullptr));
  SHOW(cudaProfilerStart());
  SHOW(cudaProfilerStop());
  return 0;
}
