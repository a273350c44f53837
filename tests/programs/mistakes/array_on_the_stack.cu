#include "../show.h"

int main() {
  volatile int count = 1 << 26;
  float values[count];
  values[0] = 1;  // finding: host_crash
  return values[0];
}
