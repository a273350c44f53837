// Waves on a grid, on the CPU. README.md has the definition and the tasks.

#include "lab.h" // The grader builds this file twice: with `Real` as float, and as double.

// Advances the fields `ez`, `hx` and `hy` by `steps` steps.
//
// Cell (x, y) is at y * width + x in the fields and in the materials, `keep` and `gain`.
// `source` is such an index too.
void simulate(Real *ez, Real *hx, Real *hy, const Real *keep, const Real *gain, const Real *wave, size_t wave_length,
              size_t source, size_t width, size_t height, size_t steps) {
    // TODO
}
