// Random bytes, of which the share `skew` are all the same. The seed picks that byte too.

#include "generator.h"

void generate(const Recipe *recipe, Rng *rng, Inputs *inputs) {
    size_t n = recipe->n;
    uint8_t *values = malloc(n + 8), common = rng_bits(rng);
    int threshold = recipe->skew * 256;
    for (size_t first = 0; first < n; first += 8) {
        uint64_t bytes = rng_bits(rng), dice = rng_bits(rng);
        for (int i = 0; i < 8; i++, bytes >>= 8, dice >>= 8) values[first + i] = (uint8_t)dice < threshold ? common : bytes;
    }
    inputs->values = values;
    inputs->values_length = n;
}
