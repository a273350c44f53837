// The type in which a lab computes.
#pragma once

#ifdef REAL_IS_DOUBLE
#if REAL_IS_DOUBLE
typedef double Real;
#else
typedef float Real;
#endif
#endif
