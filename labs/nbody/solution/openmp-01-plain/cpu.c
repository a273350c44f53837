// The definition, with the loop over bodies made parallel.
//
// Each turn owns one velocity and only reads the positions. They move after the loop's barrier.

#include <tgmath.h>

#include "lab.h"

void simulate(const Real *mass, Real position[][3], Real velocity[][3], size_t n, size_t steps, Real dt, Real eps) {
    for (size_t step = 0; step < steps; step++) {
#pragma omp parallel for
        for (size_t i = 0; i < n; i++) {
            Real ax = 0, ay = 0, az = 0;
            // A body's pull on itself is zero, because its distance is, so it needs no `if`.
            for (size_t j = 0; j < n; j++) {
                Real dx = position[j][0] - position[i][0];
                Real dy = position[j][1] - position[i][1];
                Real dz = position[j][2] - position[i][2];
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
}
