#include <thrust/device_vector.h>
#include <thrust/reduce.h>
#include <thrust/scan.h>
#include <thrust/sequence.h>
#include <thrust/transform.h>
#include "../show.h"

struct Scramble {
  __device__ int operator()(int x) const { return x * 7919 % 1009; }
};

int main() {
  thrust::device_vector<int> x(20000);
  thrust::sequence(x.begin(), x.end());
  thrust::transform(x.begin(), x.end(), x.begin(), Scramble());
  printf("sum %d\n", thrust::reduce(x.begin(), x.end()));
  thrust::inclusive_scan(x.begin(), x.end(), x.begin());
  printf("scan %d %d\n", (int)x[100], (int)x[19999]);
  return 0;
}
