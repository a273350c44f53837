/* How a peer written in C or CUDA takes its work from `parlab bench`.
 *
 * Each call arrives as a line of numbers on descriptor 3: the size of the shared memory on descriptor 4, and then
 * the lab's parameters in order, an array as its offset and its size in bytes. The answer is the length 8 as a
 * 32-bit number, and the seconds that the work took as a double. */

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { PEER_CONTROL = 3, PEER_ARENA = 4 };

static FILE *peer_control;
static unsigned char *peer_arena;

static inline void peer_fail(const char *why) {
    fprintf(stderr, "%s\n", why);
    exit(1);
}

/* The next parameter, if it is a count or a real number. Exits when no more calls will come. */
static inline double peer_number(void) {
    double number;
    if (!peer_control) peer_control = fdopen(PEER_CONTROL, "r");
    if (!peer_control || fscanf(peer_control, "%lf", &number) != 1) exit(0);
    return number;
}

/* Waits for a call. All calls to one process have arrays of the same sizes. */
static inline void peer_begin(void) {
    size_t bytes = (size_t)peer_number();
    if (peer_arena) return;
    peer_arena = (unsigned char *)mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, PEER_ARENA, 0);
    if (peer_arena == MAP_FAILED) peer_fail("cannot map the arrays");
}

/* The next parameter, if it is an array. */
static inline void *peer_array(size_t *bytes) {
    unsigned char *start = peer_arena + (size_t)peer_number();
    *bytes = (size_t)peer_number();
    return start;
}

static inline void peer_answer(double seconds) {
    uint32_t length = sizeof seconds;
    if (write(PEER_CONTROL, &length, sizeof length) < 0 || write(PEER_CONTROL, &seconds, sizeof seconds) < 0) exit(0);
}

#ifdef __CUDACC__

static inline void peer_check(cudaError_t status) {
    if (status != cudaSuccess) peer_fail(cudaGetErrorString(status));
}

/* The next parameter, if it is an array, with a copy of it on the card. */
template <class T>
struct PeerBuffer {
    T *on_host, *on_card;
    size_t bytes;

    PeerBuffer() {
        on_host = (T *)peer_array(&bytes);
        peer_check(cudaMalloc(&on_card, bytes));
        peer_check(cudaMemcpy(on_card, on_host, bytes, cudaMemcpyHostToDevice));
    }
    PeerBuffer(const PeerBuffer &) = delete;
    ~PeerBuffer() { cudaFree(on_card); }

    void copy_back() { peer_check(cudaMemcpy(on_host, on_card, bytes, cudaMemcpyDeviceToHost)); }
};

/* Keeps the stream busy for about 0.2 ms, as parlab does for a solution, so that the driver's delay in queueing a
 * kernel is not timed. */
static __global__ void peer_hold() {
    for (long long start = clock64(); clock64() - start < 400000;) {}
}

/* The seconds that the card takes over what `work` puts on the default stream. */
template <class Work>
double peer_time(Work work) {
    cudaEvent_t start, end;
    peer_check(cudaEventCreate(&start));
    peer_check(cudaEventCreate(&end));
    peer_hold<<<1, 1>>>();
    peer_check(cudaEventRecord(start));
    work();
    peer_check(cudaEventRecord(end));
    peer_check(cudaEventSynchronize(end));
    float milliseconds;
    peer_check(cudaEventElapsedTime(&milliseconds, start, end));
    cudaEventDestroy(start);
    cudaEventDestroy(end);
    return milliseconds / 1e3;
}

#endif
