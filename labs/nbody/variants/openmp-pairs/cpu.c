// Each pair is visited once. Both of its bodies get their share through a reduction over the whole array.

#include <stdlib.h>
#include <string.h>
#include <tgmath.h>

#include "lab.h"

void simulate(const Real *mass, Real position[][3], Real velocity[][3], size_t n, size_t steps, Real dt, Real eps) {
    Real *a = (Real *)malloc(3 * n * sizeof(Real));
    for (size_t step = 0; step < steps; step++) {
        memset(a, 0, 3 * n * sizeof(Real));
#pragma omp parallel for schedule(static, 1) reduction(+ : a[ : 3 * n])
        for (size_t i = 0; i < n; i++) {
            for (size_t j = i + 1; j < n; j++) {
                Real d[3], r2 = eps * eps;
                for (int k = 0; k < 3; k++) d[k] = position[j][k] - position[i][k], r2 += d[k] * d[k];
                Real inverse_cube = 1 / (r2 * sqrt(r2));
                for (int k = 0; k < 3; k++) {
                    a[3 * i + k] += mass[j] * inverse_cube * d[k];
                    a[3 * j + k] -= mass[i] * inverse_cube * d[k];
                }
            }
        }
        for (size_t i = 0; i < n; i++)
            for (int k = 0; k < 3; k++) position[i][k] += (velocity[i][k] += a[3 * i + k] * dt) * dt;
    }
    free(a);
}
