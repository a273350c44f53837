// What the harness hands over for one call. `Arguments` in api/src/harness/foreign.rs has the same layout.
#include <stddef.h>
#include <stdint.h>

struct ParlabArguments {
    void *const *arrays;
    const size_t *array_bytes;
    size_t array_count;
    const uint64_t *counts;
    const double *reals;
    size_t arena;
    const void *world;
};

#ifdef __cplusplus
extern "C"
#endif
void parlab_call(const struct ParlabArguments *);
