"""The Sobel magnitude in OpenCV, at its best: every array allocated ahead, and bands of rows spread over all cores.

Whole-image calls are several times slower, as they pass their intermediate images through main memory.
`peer.h` in the grader's source describes the exchange with `parlab bench`.
"""

import mmap
import os
import struct
import time
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
from numpy.typing import NDArray

CONTROL, ARENA = 3, 4
BAND_PIXELS = 1 << 19
THREADS = int(os.environ["OMP_NUM_THREADS"])


class Worker:
    """One thread's share of the bands, and its room for their gradients."""

    def __init__(self, number: int, source: NDArray[np.uint8], target: NDArray[np.uint8]) -> None:
        height, width = source.shape
        self.source, self.target = source, target
        self.rows = max(BAND_PIXELS // width, 8)
        self.tops = range(number * self.rows, height, THREADS * self.rows)
        self.room = np.zeros((3, self.rows + 2, width), np.float32)

    def run(self) -> None:
        for top in self.tops:
            first = max(top - 1, 0)
            band, target = self.source[first : top + self.rows + 1], self.target[top : top + self.rows]
            gx, gy, magnitude = self.room[:, : len(band)]
            cv2.Sobel(band, cv2.CV_32F, 1, 0, dst=gx, borderType=cv2.BORDER_REPLICATE)
            cv2.Sobel(band, cv2.CV_32F, 0, 1, dst=gy, borderType=cv2.BORDER_REPLICATE)
            cv2.magnitude(gx, gy, magnitude)
            cv2.convertScaleAbs(magnitude[top - first :][: len(target)], target)


def main() -> None:
    cv2.setNumThreads(1)
    workers: list[Worker] = []
    with open(CONTROL) as calls, ThreadPoolExecutor(THREADS) as pool:
        for call in calls:
            if not workers:
                size, source_at, pixels, target_at, _, width, height = map(int, call.split())
                arena = np.frombuffer(mmap.mmap(ARENA, size), np.uint8)
                source, target = (arena[at : at + pixels].reshape(height, width) for at in (source_at, target_at))
                workers = [Worker(number, source, target) for number in range(THREADS)]
            started = time.perf_counter()
            list(pool.map(Worker.run, workers))
            os.write(CONTROL, struct.pack("<Id", 8, time.perf_counter() - started))


main()
