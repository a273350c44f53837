// The definition, with each of its two loops over rows made parallel.
//
// A turn of the first loop owns a row of hx and hy and only reads ez. In the second it is the other way round.

#include "lab.h"

void simulate(Real *ez, Real *hx, Real *hy, const Real *keep, const Real *gain, const Real *wave, size_t wave_length,
              size_t source, size_t width, size_t height, size_t steps) {
    for (size_t step = 0; step < steps; step++) {
#pragma omp parallel for
        for (size_t y = 0; y < height; y++) {
            for (size_t x = 0, i = y * width; x < width; x++, i++) {
                Real below = y + 1 < height ? ez[i + width] : 0, right = x + 1 < width ? ez[i + 1] : 0;
                hx[i] -= below - ez[i];
                hy[i] += right - ez[i];
            }
        }
#pragma omp parallel for
        for (size_t y = 0; y < height; y++) {
            for (size_t x = 0, i = y * width; x < width; x++, i++) {
                Real above = y > 0 ? hx[i - width] : 0, left = x > 0 ? hy[i - 1] : 0;
                ez[i] = keep[i] * ez[i] + gain[i] * ((hy[i] - left) - (hx[i] - above));
            }
        }
        ez[source] += wave[step % wave_length];
    }
}
