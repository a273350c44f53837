/* The n-body step as a careful C programmer writes it: a structure of arrays, `omp parallel for` over the bodies
 * and `omp simd` over the sum. Under -Ofast the compiler refines an estimated reciprocal square root by itself. */

#include <omp.h>
#include <tgmath.h>

#include "peer.h"

static void step(size_t n, const Real *restrict mass, Real (*restrict position)[3], Real (*restrict velocity)[3],
                 Real *restrict x, Real *restrict y, Real *restrict z, Real dt, Real eps2) {
#pragma omp parallel
    {
#pragma omp for
        for (size_t i = 0; i < n; i++) {
            x[i] = position[i][0];
            y[i] = position[i][1];
            z[i] = position[i][2];
        }
#pragma omp for schedule(dynamic, 64)
        for (size_t i = 0; i < n; i++) {
            Real xi = x[i], yi = y[i], zi = z[i], ax = 0, ay = 0, az = 0;
#pragma omp simd reduction(+ : ax, ay, az) aligned(mass, x, y, z : 64)
            for (size_t j = 0; j < n; j++) {
                Real dx = x[j] - xi, dy = y[j] - yi, dz = z[j] - zi;
                Real inverse = 1 / sqrt(dx * dx + dy * dy + dz * dz + eps2);
                Real weight = mass[j] * inverse * inverse * inverse;
                ax += dx * weight;
                ay += dy * weight;
                az += dz * weight;
            }
            Real acceleration[3] = {ax, ay, az};
            for (int axis = 0; axis < 3; axis++) {
                velocity[i][axis] += acceleration[axis] * dt;
                position[i][axis] += velocity[i][axis] * dt;
            }
        }
    }
}

int main(void) {
    Real *columns = NULL;
    for (;;) {
        size_t mass_bytes, vector_bytes;
        peer_begin();
        const Real *mass = peer_array(&mass_bytes);
        void *position = peer_array(&vector_bytes);
        void *velocity = peer_array(&vector_bytes);
        size_t steps = (size_t)peer_number();
        Real dt = (Real)peer_number();
        Real eps = (Real)peer_number();

        size_t n = mass_bytes / sizeof(Real), stride = (n + 15) / 16 * 16;
        if (!columns && !(columns = aligned_alloc(64, 3 * stride * sizeof(Real)))) peer_fail("out of memory");
        double started = omp_get_wtime();
        for (size_t done = 0; done < steps; done++) {
            step(n, mass, position, velocity, columns, columns + stride, columns + 2 * stride, dt, eps * eps);
        }
        peer_answer(omp_get_wtime() - started);
    }
}
