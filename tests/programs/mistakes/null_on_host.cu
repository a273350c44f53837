#include "../show.h"

int main() {
  int* volatile nothing = nullptr;
  printf("this is not lost\n");
  *nothing = 1;  // finding: host_crash
  return 0;
}
