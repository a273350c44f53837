#include <vector>

#include "generator.h"

static int32_t *copy(const std::vector<int32_t> &values, size_t *length) {
    *length = values.size();
    int32_t *own = (int32_t *)malloc((values.size() + 1) * sizeof *own);
    std::copy(values.begin(), values.end(), own);
    return own;
}

void generate(const Recipe *recipe, Rng *rng, Inputs *inputs) {
    std::vector<int32_t> starts{0}, columns;
    for (size_t row = 0; row < recipe->rows; row++) {
        for (size_t left = rng_below(rng, recipe->longest + 1); left > 0; left--) {
            columns.push_back((int32_t)rng_below(rng, recipe->cols));
        }
        starts.push_back((int32_t)columns.size());
    }
    inputs->row_start = copy(starts, &inputs->row_start_length);
    inputs->column = copy(columns, &inputs->column_length);
}
