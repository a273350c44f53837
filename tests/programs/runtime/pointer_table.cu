// Device addresses can be offset, stored on the device and read back.
#include "../show.h"

__global__ void sum_rows(int** rows, int* sums, int** largest) {
  int* row = rows[threadIdx.x];
  sums[threadIdx.x] = row[0] + row[1];
  if (threadIdx.x == 2) *largest = row + 1;
}

int main() {
  int values[6] = {1, 2, 3, 4, 5, 6}, *device = upload(values, 6), *found, value;
  int* rows[3] = {device, device + 2, device + 4};
  int **table = upload(rows, 3), **largest = zeros<int*>(1), *sums = zeros<int>(3);
  sum_rows<<<1, 3>>>(table, sums, largest);
  CHECK(cudaMemcpy(&found, largest, sizeof found, cudaMemcpyDeviceToHost));
  CHECK(cudaMemcpy(&value, found, sizeof value, cudaMemcpyDeviceToHost));
  printf("element %d is %d\n", (int)(found - device), value);
  print_and_free("sums", sums, 3);
  CHECK(cudaFree(table)), CHECK(cudaFree(largest)), CHECK(cudaFree(device));
  return 0;
}
