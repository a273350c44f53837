// What a kernel file may use without including it, whether or not it has host code.
#pragma once

#include <algorithm>
#include <cassert>
#include <cfloat>
#include <climits>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <math_constants.h>
#include <sys/types.h>

#include <parlab_real.h>
