#pragma once
#include <stdint.h>

uint8_t strength(const uint8_t *input, long x, long y, long width, long height);
