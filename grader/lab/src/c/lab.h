// What the lab gives your code. The grader uses its own copy, so a change here has no effect on it.
#ifndef PARLAB_LAB_H
#define PARLAB_LAB_H

#include <stddef.h>
#include <stdint.h>

// PARTS
#ifdef __cplusplus
extern "C" {
#endif
#ifdef PARLAB_GRADER
int parlab_threads(void);
unsigned parlab_tunable(const char *name, unsigned usual);
#else
// How many threads to start, if you start your own. OpenMP has been told already.
static inline int parlab_threads(void) { return 4; }
// Returns `usual`, unless `parlab bench` is trying other values for `name`.
static inline unsigned parlab_tunable(const char *name, unsigned usual) { return (void)name, usual; }
#endif
#ifdef __cplusplus
}
#endif

#endif
