// What parlab gives a checker. It builds with its own copy, which follows lab.toml; this one is for editors.
#pragma once
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

typedef double Real;

// Refuses the answer, with a message as for printf. Return its value.
__attribute__((format(printf, 2, 3))) int wrong(const char *diagnosis, const char *format, ...);

