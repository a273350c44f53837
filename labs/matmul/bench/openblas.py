"""OpenBLAS's `sgemm`, through NumPy, whose wheels bring a recent build that knows the newest processors.

`peer.h` in the grader's source describes the exchange with `parlab bench`.
"""

import mmap
import os
import struct
import sys
import time

import numpy as np

CONTROL, ARENA = 3, 4


def main() -> None:
    library = np.show_config(mode="dicts")["Build Dependencies"]["blas"]["name"]
    if "openblas" not in library:
        sys.exit(f"this NumPy uses {library}, and not OpenBLAS")
    arena = None
    with open(CONTROL) as calls:
        for call in calls:
            size, a_at, _, b_at, _, c_at, _, m, n, k = map(int, call.split())
            arena = arena or mmap.mmap(ARENA, size)
            places = ((a_at, (m, k)), (b_at, (k, n)), (c_at, (m, n)))
            a, b, c = (np.ndarray(shape, np.float32, arena, at) for at, shape in places)
            started = time.perf_counter()
            np.matmul(a, b, out=c)
            os.write(CONTROL, struct.pack("<Id", 8, time.perf_counter() - started))


main()
