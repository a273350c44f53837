#include "../show.h"

void describe(const char* name, const void* pointer) {
  cudaPointerAttributes about;
  CHECK(cudaPointerGetAttributes(&about, pointer));
  printf("%s: type %d, device %d, on the device %d, on the host %d\n", name, about.type, about.device,
         about.devicePointer == pointer, about.hostPointer == pointer);
}

int main() {
  int *device = zeros<int>(4), *pinned, *managed;
  CHECK(cudaMallocHost(&pinned, 16)), CHECK(cudaMallocManaged(&managed, 16));
  describe("device", device + 1), describe("pinned", pinned + 1), describe("managed", managed + 1);
  cudaPointerAttributes about;
  SHOW(cudaPointerGetAttributes(&about, &about));
  printf("ordinary: type %d\n", about.type);
  CHECK(cudaFree(device)), CHECK(cudaFreeHost(pinned)), CHECK(cudaFree(managed));
  return 0;
}
