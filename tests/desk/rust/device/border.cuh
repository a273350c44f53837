#pragma once

__device__ inline int nearest(int place, int size) { return max(0, min(place, size - 1)); }
