// Stands between the harness and a solution in C, C++ or CUDA C++. It is compiled in the solution's language.
// The build defines SANITIZED, RACE_TOOL, RANKS or KERNELS where they apply.
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#ifdef RACE_TOOL
#include <dlfcn.h>
#include <sys/syscall.h>
#ifndef SYS_exit_group
#define SYS_exit_group SYS_exit
#endif

#endif
#ifdef RANKS
#include <mpi.h>
#endif
#if defined(__clang__) && defined(__linux__) && defined(_OPENMP)
#include <sys/syscall.h>
#endif

#include "_arguments.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef void Function(const struct ParlabArguments *);
void parlab_serve(Function *, bool on_own_thread);
void parlab_serve_ranks(Function *, const char *file);
int parlab_create_thread(void *, const void *, void *(*)(void *), void *);
int parlab_threads(void);
unsigned parlab_tunable(const char *, unsigned);
void omp_set_num_threads(int);
void __parlabBeginCall(size_t arena);
void __parlabEndCall(void);

#ifdef RANKS
MPI_Comm parlab_world;
#endif

// Code that asks for the machine's cores is told the grader's threads, so that its speedup can be plotted too.
int omp_get_num_procs(void) { return parlab_threads(); }
long parlab_sysconf(int name) {
    return name == _SC_NPROCESSORS_ONLN || name == _SC_NPROCESSORS_CONF ? parlab_threads() : sysconf(name);
}
#ifndef RANKS
int get_nprocs(void) { return parlab_threads(); }
#endif

// A sanitizer has its own stand-in for this.
#if !defined(SANITIZED) && !defined(RANKS) && !defined(KERNELS)
int pthread_create(void *thread, const void *options, void *(*start)(void *), void *argument) {
    return parlab_create_thread(thread, options, start, argument);
}
#endif

// LLVM's OpenMP enters itself in /dev/shm, which a sandbox forbids and which a killed process would litter.
// It gets private memory instead.
#if defined(__clang__) && defined(__linux__) && defined(_OPENMP)
enum { NO_FILE = 1 << 20, PRIVATE_ANONYMOUS = 0x22 };
#define UNCHECKED __attribute__((no_sanitize("address", "thread")))
int shm_open(const char *name, int flags, unsigned mode) {
    char path[256];
    snprintf(path, sizeof path, "/dev/shm/%s", name);
    return strstr(name, "__KMP_") ? NO_FILE : (int)syscall(SYS_openat, -100, path, flags, mode);
}
UNCHECKED int ftruncate(int file, off_t bytes) { return file == NO_FILE ? 0 : (int)syscall(SYS_ftruncate, file, bytes); }
UNCHECKED void *mmap(void *address, size_t bytes, int access, int flags, int file, off_t offset) {
    return (void *)syscall(SYS_mmap, address, bytes, access, file == NO_FILE ? PRIVATE_ANONYMOUS : flags, file, offset);
}
#endif

#ifdef SANITIZED
#define COMMON "symbolize=0:color=never:allocator_may_return_null=1:print_summary=0:"
const char *__asan_default_options(void) {
    return COMMON "detect_leaks=0:print_legend=0:handle_abort=1:handle_sigill=1:redzone=512:"
                  "malloc_fill_byte=255:max_malloc_fill_size=268435456:quarantine_size_mb=64:allow_user_poisoning=0";
}
const char *__ubsan_default_options(void) { return COMMON "print_stacktrace=1"; }
const char *__tsan_default_options(void) {
    return COMMON "halt_on_error=0:ignore_noninstrumented_modules=1:detect_deadlocks=0:report_thread_leaks=0:"
                  "report_signal_unsafe=0:report_mutex_bugs=0:report_destroy_locked=0";
}
void __sanitizer_set_death_callback(void (*)(void));

enum { MOST_ARRAYS = 32 };
static void *copies[MOST_ARRAYS];

// Lets the grader name the array that a report is about.
__attribute__((no_sanitize_thread)) static void list_arrays(void) {
    char line[64];
    for (int i = 0; i < MOST_ARRAYS && copies[i]; i++)
        if (write(STDERR_FILENO, line, snprintf(line, sizeof line, "parlab array %d at %p\n", i, copies[i])) < 0) return;
}

// The grader asks for zeros in place of junk, to see whether a wrong answer comes from memory that was never set.
static bool wants_zeros;
#ifndef RACE_TOOL
void __sanitizer_malloc_hook(const volatile void *memory, size_t bytes) {
    if (wants_zeros) memset((void *)memory, 0, bytes);
}
#endif

// A sanitizer knows the ends only of what it has allocated itself.
static void call_solution(const struct ParlabArguments *given) {
    struct ParlabArguments own = *given;
    own.arrays = copies;
    wants_zeros = parlab_tunable("fresh-memory-is-zero", 0);
    for (size_t i = 0; i < own.array_count; i++)
        copies[i] = memcpy(malloc(own.array_bytes[i]), given->arrays[i], own.array_bytes[i]);
    parlab_call(&own);
    for (size_t i = 0; i < own.array_count; i++) free((memcpy(given->arrays[i], copies[i], own.array_bytes[i]), copies[i]));
}
#else
#define call_solution parlab_call
#endif

static void call(const struct ParlabArguments *arguments) {
#ifdef _OPENMP
    omp_set_num_threads(parlab_threads());
#endif
#ifdef RANKS
    parlab_world = *(const MPI_Comm *)arguments->world;
#endif
#ifdef KERNELS
    // Under a debugger, the runtime serves it as a whole program.
    bool is_graded = !getenv("PARLAB_REPLAY");
    if (is_graded) __parlabBeginCall(arguments->arena);
#endif
    call_solution(arguments);
#ifdef KERNELS
    if (is_graded) __parlabEndCall();
#endif
    fflush(stdout);
}

#ifdef RACE_TOOL
int __tsan_get_report_loc(void *report, size_t index, const char **type, void **address, size_t *start, size_t *size,
                          int *thread, int *file, int *suppressable, void **stack, size_t frames);
int __tsan_get_report_data(void *report, const char **what, int *count, int *stacks, int *accesses, int *locations,
                           int *mutexes, int *threads, int *unique_threads, void **sleep_stack, size_t frames);

// OpenMP's library reuses the memory of a task for a later one, which looks like a race between the two.
__attribute__((no_sanitize_thread)) static bool is_in_the_librarys_memory(void *report) {
    const char *words;
    void *address, *allocated_by[2] = {0, 0};
    size_t size;
    int other, locations;
    Dl_info caller, library;
    __tsan_get_report_data(report, &words, &other, &other, &other, &locations, &other, &other, &other, &address, 1);
    if (locations > 0) __tsan_get_report_loc(report, 0, &words, &address, &size, &size, &other, &other, &other, allocated_by, 2);
    return dladdr(allocated_by[1], &caller) && dladdr((void *)omp_set_num_threads, &library) &&
           caller.dli_fbase == library.dli_fbase;
}

// The detector calls this after it has printed a report. The grader reads only one that ends the process.
__attribute__((no_sanitize_thread)) void __tsan_on_report(void *report) {
    if (is_in_the_librarys_memory(report)) return;
    list_arrays();
    syscall(SYS_write, STDERR_FILENO, "parlab race\n", 12);
    syscall(SYS_exit_group, 66);
}

// This has no race, and raises an alarm unless the detector understands OpenMP. So no solution gets a false one.
static void try_race_detector(void) {
    static int values[2];
#pragma omp parallel num_threads(2)
    for (int turn = 0; turn < 2; turn++) {
#pragma omp for schedule(static)
        for (int i = 0; i < 2; i++) values[(i + turn) % 2] += 1;
    }
}
#endif

#ifdef __cplusplus
}
#endif

int main(void) {
    // What a solution has printed is shown even if it then crashes.
    setvbuf(stdout, NULL, _IOLBF, BUFSIZ);
    setenv("KMP_AFFINITY", "disabled", 1);
    setenv("KMP_WARNINGS", "false", 1);
#ifdef SANITIZED
    __sanitizer_set_death_callback(list_arrays);
#endif
#ifdef RACE_TOOL
    setenv("OMP_TOOL_LIBRARIES", RACE_TOOL, 1);
    setenv("TSAN_OPTIONS", "ignore_noninstrumented_modules=1", 1);
    setenv("KMP_FORCE_REDUCTION", "critical", 1);
    try_race_detector();
#endif
#if defined(RANKS)
    parlab_serve_ranks(call, RANKS);
#elif defined(RACE_TOOL) || defined(KERNELS)
    parlab_serve(call, false);
#else
    parlab_serve(call, true);
#endif
    return 0;
}
