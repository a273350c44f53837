#include <thrust/device_vector.h>
#include <thrust/host_vector.h>
#include <thrust/sort.h>
#include "../show.h"

int main() {
  for (int n : {100, 20000}) {
    thrust::host_vector<int> host(n);
    for (int i = 0; i < n; i++) host[i] = i * 7919 % 10007 - 5000;
    thrust::device_vector<int> x = host;
    thrust::sort(x.begin(), x.end());
    host = x;
    print("first", host.data(), 4), print("last", host.data() + n - 4, 4);
  }
  return 0;
}
