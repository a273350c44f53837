#include <math.h>

#include "edges.h"
#include "inc/pixel.h"

uint8_t strength(const uint8_t *input, long x, long y, long width, long height) {
    int across = 0, down = 0;
    for (int d = -1; d <= 1; d++) {
        int weight = d == 0 ? 2 : 1;
        across += weight * (pixel(input, x + 1, y + d, width, height) - pixel(input, x - 1, y + d, width, height));
        down += weight * (pixel(input, x + d, y + 1, width, height) - pixel(input, x + d, y - 1, width, height));
    }
    return fmin(255, round(sqrt(across * across + down * down)));
}
