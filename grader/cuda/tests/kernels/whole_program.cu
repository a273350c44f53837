// A program as a student hands it in, host code and all.
#include <array>
#include <chrono>
#include <cmath>
#include <iostream>
#include <sys/time.h>
#include <vector>
#include <cuda_runtime.h>
using namespace std;

#define HOST_DEVICE __host__ __device__
#define CHECK(call) \
  do { if ((call) != cudaSuccess) { cerr << "failed: " #call " }" << endl; exit(1); } } while (0)
#define TILE (2 * HALF_TILE)

const int HALF_TILE = 128, COUNT = 1'024;
typedef struct { float x, y; } Point;
std::vector<int> results(COUNT);
cudaStream_t stream;
int *scratch, power(int exponent);

class Timer {
  std::chrono::steady_clock::time_point start;

 public:
  Timer() : start(std::chrono::steady_clock::now()) {}
};

std::ostream& operator<<(std::ostream& to, const Point& point) { return to << '{' << point.x; }

namespace geometry {
HOST_DEVICE float length(Point point) { return sqrtf(point.x * point.x + point.y * point.y); }
void show(Point point) { cout << point << endl; }
}  // namespace geometry

__managed__ int launches;

extern "C" {
__global__ void k(const int* in, int* out, int n) {
  __shared__ int tile[TILE];
  int i = blockIdx.x * blockDim.x + threadIdx.x, power;
  if (i == 0) launches++;
  tile[threadIdx.x] = in[i];
  __syncthreads();
  std::array<float, 2> sides = {3, 4};
  int* scratch = new int[2];
  scratch[1] = frexp(8.0, &power) * 2 * geometry::length({sides[0], sides[1]});
  out[i] = tile[TILE - 1 - threadIdx.x] + scratch[1] * power;
  delete[] scratch;
}
}

template <class T> void release(T* x) { cudaFree(x); }

int main(int argc, char** argv) {
  int *in, *out;
#ifdef VERBOSE
  geometry::show({1, 2});
#endif
  CHECK(cudaMalloc(&in, COUNT * sizeof(int)));
  CHECK(cudaMalloc(&out, COUNT * sizeof(int)));
  k<<<COUNT / TILE, TILE, 0, stream>>>(in, out, COUNT);
  return 0;
}
