#include "../show.h"

int main() {
  cudaEvent_t start, stop;
  float milliseconds = 0;
  cudaEventCreate(&start), cudaEventCreate(&stop);
  cudaEventRecord(start);
  cudaEventElapsedTime(&milliseconds, start, stop);  // finding: unchecked_error
  return 0;
}
