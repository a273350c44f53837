#include "../show.h"

int main() {
  printf("no kernel, and an exit code of its own\n");
  return 42;
}
