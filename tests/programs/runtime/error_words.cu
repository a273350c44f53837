#include "../show.h"

int main() {
  for (int code : {0,   1,   2,   3,   4,   9,   12,  13,  17,  18,  20,  21,  26,  27,  35,  46,  52,  98,  100, 101, 209, 215,
                   217, 400, 401, 500, 600, 700, 701, 702, 704, 705, 708, 710, 712, 713, 714, 715, 716, 717, 718, 719, 720, 800,
                   801, 900, 901, 904, 905, 906, 907, 999, 1234})
    printf("%d %s: %s\n", code, cudaGetErrorName((cudaError_t)code), cudaGetErrorString((cudaError_t)code));
  return 0;
}
