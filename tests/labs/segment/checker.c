#include "checker.h"

static double gain(const Inputs *input, const int32_t *rect) {
    double inside = 0, total = 0, all = (double)input->img_length, area = (double)(rect[2] - rect[0]) * (rect[3] - rect[1]);
    for (int y = 0; y < (int)input->ny; y++) {
        for (int x = 0; x < (int)input->nx; x++) {
            double value = input->img[y * input->nx + x];
            total += value;
            if (y >= rect[0] && x >= rect[1] && y < rect[2] && x < rect[3]) inside += value;
        }
    }
    return area == all ? -1 : inside * inside / area + (total - inside) * (total - inside) / (all - area);
}

int check(const Inputs *input, const Outputs *got, const Outputs *expected) {
    const int32_t *r = got->rect;
    if (r[0] < 0 || r[1] < 0 || r[0] >= r[2] || r[1] >= r[3] || r[2] > (int)input->ny || r[3] > (int)input->nx) {
        return wrong("no-rectangle", "rows %d to %d and columns %d to %d are no part of the image", r[0], r[2], r[1], r[3]);
    }
    double own = gain(input, r), best = gain(input, expected->rect);
    return own >= best * (1 - 10 * input->roundoff) ? 0 : wrong("not-the-best", "its gain is %.4f, and the best is %.4f", own, best);
}
