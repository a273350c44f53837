#include "../show.h"

int main() {
  int host[2] = {1, 2}, other[2] = {3, 4};
  int *a = zeros<int>(2), *b = upload(other, 2);
  SHOW(cudaMemcpy(host, a, 8, cudaMemcpyHostToDevice));      // finding: wrong_direction
  SHOW(cudaMemcpy(a, host, 8, cudaMemcpyDeviceToHost));      // finding: wrong_direction
  SHOW(cudaMemcpy(a, host, 8, cudaMemcpyDeviceToDevice));    // finding: wrong_direction
  SHOW(cudaMemcpy(host, a, 8, cudaMemcpyDeviceToDevice));    // finding: wrong_direction
  SHOW(cudaMemcpy(host, other, 8, cudaMemcpyHostToDevice));  // finding: wrong_direction
  SHOW(cudaMemcpy(host, other, 8, cudaMemcpyDeviceToHost));  // finding: wrong_direction
  SHOW(cudaMemcpy(a, b, 8, cudaMemcpyHostToDevice));         // finding: wrong_direction
  SHOW(cudaMemcpy(a, b, 8, cudaMemcpyDeviceToHost));         // finding: wrong_direction
  SHOW(cudaMemcpy(host, b, 8, cudaMemcpyHostToHost));        // finding: wrong_direction
  print("host", host, 2);
  print_and_free("a", a, 2), print_and_free("b", b, 2);
  return 0;
}
