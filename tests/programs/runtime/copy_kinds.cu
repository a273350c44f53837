#include "../show.h"

int main() {
  int first[4] = {1, 2, 3, 4}, second[4] = {}, third[4] = {};
  int *a = zeros<int>(4), *b = zeros<int>(4), *c = zeros<int>(4);
  SHOW(cudaMemcpy(second, first, sizeof first, cudaMemcpyHostToHost));
  SHOW(cudaMemcpy(a, second, sizeof first, cudaMemcpyDefault));
  SHOW(cudaMemcpy(b, a, sizeof first, cudaMemcpyDeviceToDevice));
  SHOW(cudaMemcpy(c + 1, b + 2, 2 * sizeof(int), cudaMemcpyDefault));
  SHOW(cudaMemcpy(third, c, sizeof first, cudaMemcpyDefault));
  SHOW(cudaMemcpy(nullptr, nullptr, 0, cudaMemcpyHostToDevice));
  SHOW(cudaMemcpyPeer(a, 0, c, 0, sizeof first));
  print("third", third, 4);
  print_and_free("a", a, 4), print_and_free("b", b, 4), print_and_free("c", c, 4);
  return 0;
}
