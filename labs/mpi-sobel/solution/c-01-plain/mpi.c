// Scatter the rows, exchange halos, compute each strip with OpenMP, and gather both planes.

#include <mpi.h>
#include <stdlib.h>
#include <string.h>
#include <tgmath.h>

#include "lab.h"

// The first strips take one row more, so any ranks without a row are the last.
static size_t first_row(size_t rank, size_t ranks, size_t height) {
    return rank * (height / ranks) + (rank < height % ranks ? rank : height % ranks);
}

void sobel(const uint8_t *input, Real *magnitude, Real gradient[][2], size_t width, size_t height) {
    int rank, ranks;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    int *counts = (int *)malloc(2 * ranks * sizeof(int)), *starts = counts + ranks;
    for (int other = 0; other < ranks; other++) {
        starts[other] = first_row(other, ranks, height) * width;
        counts[other] = first_row(other + 1, ranks, height) * width - starts[other];
    }
    size_t pixels = counts[rank], rows = pixels / width;

    // The strip has a spare row above and below. At the image's edge, those repeat its own.
    uint8_t *strip = (uint8_t *)malloc(pixels + 2 * width), *first = strip + width, *last = strip + pixels;
    MPI_Scatterv(input, counts, starts, MPI_UINT8_T, first, pixels, MPI_UINT8_T, 0, MPI_COMM_WORLD);
    if (rows > 0) {
        int above = rank > 0 ? rank - 1 : MPI_PROC_NULL;
        int below = rank + 1 < ranks && counts[rank + 1] > 0 ? rank + 1 : MPI_PROC_NULL;
        memcpy(strip, first, width);
        memcpy(last + width, last, width);
        MPI_Sendrecv(first, width, MPI_UINT8_T, above, 0, last + width, width, MPI_UINT8_T, below, 0, MPI_COMM_WORLD,
                     MPI_STATUS_IGNORE);
        MPI_Sendrecv(last, width, MPI_UINT8_T, below, 0, strip, width, MPI_UINT8_T, above, 0, MPI_COMM_WORLD,
                     MPI_STATUS_IGNORE);
    }

    Real *lengths = (Real *)malloc(3 * pixels * sizeof(Real)), *pairs = lengths + pixels;
#pragma omp parallel for
    for (size_t y = 0; y < rows; y++) {
        const uint8_t *up = strip + y * width, *row = up + width, *down = row + width;
        for (size_t x = 0, i = y * width; x < width; x++, i++) {
            size_t left = x > 0 ? x - 1 : 0, right = x + 1 < width ? x + 1 : x;
            int gx = (up[right] + 2 * row[right] + down[right]) - (up[left] + 2 * row[left] + down[left]);
            int gy = (down[left] + 2 * down[x] + down[right]) - (up[left] + 2 * up[x] + up[right]);
            lengths[i] = sqrt((Real)(gx * gx + gy * gy));
            pairs[2 * i] = gx, pairs[2 * i + 1] = gy;
        }
    }

    MPI_Datatype pair;
    MPI_Type_contiguous(2, REAL_DATATYPE, &pair);
    MPI_Type_commit(&pair);
    MPI_Gatherv(lengths, pixels, REAL_DATATYPE, magnitude, counts, starts, REAL_DATATYPE, 0, MPI_COMM_WORLD);
    MPI_Gatherv(pairs, pixels, pair, gradient, counts, starts, pair, 0, MPI_COMM_WORLD);
    MPI_Type_free(&pair);
    free(lengths);
    free(strip);
    free(counts);
}
