#include "../show.h"

__constant__ int table[4];

int main() {
  int host[8] = {};
  void* address;
  SHOW(cudaMemcpyToSymbol(table, host, sizeof host));  // finding: out_of_bounds
  SHOW(cudaMemcpyToSymbol(table, host, 8, 12));        // finding: out_of_bounds
  SHOW(cudaMemcpyToSymbol("table", host, 4));          // finding: invalid_call
  SHOW(cudaGetSymbolAddress(&address, host));          // finding: invalid_call
  SHOW(cudaMemcpyToSymbol(table, host, 4, 0, cudaMemcpyDeviceToHost));
  return 0;
}
