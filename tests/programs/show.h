// What the programs share.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <initializer_list>

// Prints a call and its status, and clears the last error.
#define SHOW(...) (printf("%s: %s\n", #__VA_ARGS__, cudaGetErrorName(__VA_ARGS__)), (void)cudaGetLastError())
// Ends the program unless a call succeeds.
#define CHECK(...) check(__VA_ARGS__, #__VA_ARGS__)

inline void check(cudaError_t status, const char* call) {
  if (status == cudaSuccess) return;
  printf("%s failed: %s\n", call, cudaGetErrorString(status));
  exit(9);
}

template <class T> void print(const char* name, const T* values, int count) {
  printf("%s:", name);
  for (int i = 0; i < count; i++) printf(" %.9g", (double)values[i]);
  printf("\n");
}

template <class T> T* upload(const T* values, int count) {
  T* device;
  CHECK(cudaMalloc(&device, count * sizeof(T)));
  CHECK(cudaMemcpy(device, values, count * sizeof(T), cudaMemcpyHostToDevice));
  return device;
}

template <class T> T* zeros(int count) {
  T* device;
  CHECK(cudaMalloc(&device, count * sizeof(T)));
  CHECK(cudaMemset(device, 0, count * sizeof(T)));
  return device;
}

// Ends the program unless element `i` of a buffer of the device is `expected(i)`, and frees it.
template <class T, class F> void expect_and_free(const char* name, T* device, int count, F expected) {
  T* values = new T[count];
  CHECK(cudaMemcpy(values, device, count * sizeof(T), cudaMemcpyDeviceToHost));
  for (int i = 0; i < count; i++)
    if (values[i] != expected(i)) printf("%s[%d] is %.9g, not %.9g\n", name, i, (double)values[i], (double)expected(i)), exit(8);
  delete[] values;
  CHECK(cudaFree(device));
}

// Prints a buffer of the device, and frees it.
template <class T> void print_and_free(const char* name, T* device, int count) {
  T* values = new T[count];
  CHECK(cudaMemcpy(values, device, count * sizeof(T), cudaMemcpyDeviceToHost));
  print(name, values, count);
  delete[] values;
  CHECK(cudaFree(device));
}
