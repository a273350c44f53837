// No OpenMP: threads of the standard library take rows from an atomic counter.

#include <algorithm>
#include <atomic>
#include <cmath>
#include <thread>
#include <vector>

#include "lab.h"

void sobel(const uint8_t *input, uint8_t *output, size_t width, size_t height) {
    std::atomic<size_t> next{0};
    auto work = [&] {
        for (size_t y; (y = next++) < height;) {
            const uint8_t *row = input + y * width;
            const uint8_t *up = y > 0 ? row - width : row, *down = y + 1 < height ? row + width : row;
            for (size_t x = 0; x < width; x++) {
                size_t left = x > 0 ? x - 1 : 0, right = x + 1 < width ? x + 1 : x;
                int gx = (up[right] + 2 * row[right] + down[right]) - (up[left] + 2 * row[left] + down[left]);
                int gy = (down[left] + 2 * down[x] + down[right]) - (up[left] + 2 * up[x] + up[right]);
                output[y * width + x] = std::min(255L, std::lround(std::sqrt(gx * gx + gy * gy)));
            }
        }
    };
    std::vector<std::thread> threads;
    for (unsigned i = 0; i < std::thread::hardware_concurrency(); i++) threads.emplace_back(work);
    for (std::thread &thread : threads) thread.join();
}
