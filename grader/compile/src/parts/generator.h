// What parlab gives a generator. It builds with its own copy, which follows lab.toml; this one is for editors.
#pragma once
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

typedef double Real;

// Seeded random numbers, by SplitMix64. `Rng other = {rng_bits(rng)};` is another, for a thread of its own.
typedef struct {
    uint64_t state;
} Rng;

static inline uint64_t rng_bits(Rng *rng) {
    uint64_t mixed = rng->state += 0x9e3779b97f4a7c15;
    mixed = (mixed ^ (mixed >> 30)) * 0xbf58476d1ce4e5b9;
    mixed = (mixed ^ (mixed >> 27)) * 0x94d049bb133111eb;
    return mixed ^ (mixed >> 31);
}

// A number from 0 up to, but not including, `bound`.
static inline size_t rng_below(Rng *rng, size_t bound) { return (size_t)((__uint128_t)rng_bits(rng) * bound >> 64); }

static inline double rng_between(Rng *rng, double low, double high) {
    return low + (high - low) * (double)(rng_bits(rng) >> 11) / 9007199254740992.0;
}

