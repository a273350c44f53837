// The usual constants of NVIDIA's header of this name.
#pragma once

#define CUDART_PI_F 3.141592654f
#define CUDART_PI M_PI
#define CUDART_INF_F INFINITY
#define CUDART_INF HUGE_VAL
#define CUDART_NAN_F NAN
#define CUDART_NAN ((double)NAN)
