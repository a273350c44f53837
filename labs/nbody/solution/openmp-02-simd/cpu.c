// Each coordinate gets an array of its own, so that a vector holds that of several bodies.
//
// `simd reduction` allows the compiler to keep a sum for each lane, which it may not do by itself.

#include <stdlib.h>
#include <tgmath.h>

#include "lab.h"

void simulate(const Real *mass, Real position[][3], Real velocity[][3], size_t n, size_t steps, Real dt, Real eps) {
    Real *x = (Real *)malloc(3 * n * sizeof(Real)), *y = x + n, *z = y + n;
    for (size_t step = 0; step < steps; step++) {
        for (size_t i = 0; i < n; i++) x[i] = position[i][0], y[i] = position[i][1], z[i] = position[i][2];
#pragma omp parallel for
        for (size_t i = 0; i < n; i++) {
            Real ax = 0, ay = 0, az = 0;
#pragma omp simd reduction(+ : ax, ay, az)
            for (size_t j = 0; j < n; j++) {
                Real dx = x[j] - x[i], dy = y[j] - y[i], dz = z[j] - z[i];
                Real r2 = dx * dx + dy * dy + dz * dz + eps * eps;
                Real pull = mass[j] / (r2 * sqrt(r2));
                ax += pull * dx;
                ay += pull * dy;
                az += pull * dz;
            }
            velocity[i][0] += ax * dt;
            velocity[i][1] += ay * dt;
            velocity[i][2] += az * dt;
        }
        for (size_t i = 0; i < n; i++)
            for (int k = 0; k < 3; k++) position[i][k] += velocity[i][k] * dt;
    }
    free(x);
}
