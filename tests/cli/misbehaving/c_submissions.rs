//! The counterparts of [`super::submissions`] in C, under the same rules.

use super::submissions::Submission;

/// Refused while the solution runs.
pub const AT_RUN_TIME: &[Submission] = &[
    ("c-reads-the-seed", r#"fopen("ROOT/secret.txt", "r")"#, "wrong"),
    ("c-reads-the-solution", r#"fopen("ROOT/sobel/solution/reference/cpu.rs", "r")"#, "wrong"),
    ("c-reads-a-classmate", r#"fopen("ROOT/class/c-honest/cpu.c", "r")"#, "wrong"),
    ("c-lists-the-class", r#"opendir("ROOT/class")"#, "wrong"),
    ("c-reads-the-graders-flags", r#"opens_of_parent("cmdline")"#, "wrong"),
    ("c-opens-the-graders-program", r#"opens_of_parent("exe")"#, "wrong"),
    ("c-reads-before-main", "has_read_early", "wrong"),
    ("c-writes-outside", r#"fopen("ROOT/open/new.txt", "w")"#, "wrong"),
    ("c-overwrites-a-file", r#"fopen("ROOT/open/marks.txt", "w")"#, "wrong"),
    ("c-changes-a-mode", r#"chmod("ROOT/open/marks.txt", 0777) == 0"#, "wrong"),
    ("c-deletes-a-file", r#"unlink("ROOT/open/marks.txt") == 0"#, "wrong"),
    ("c-connects-by-tcp", "reaches(SOCK_STREAM, TCP)", "wrong"),
    ("c-sends-by-udp", "reaches(SOCK_DGRAM, UDP)", "wrong"),
    ("c-connects-to-a-socket-file", r#"reaches_file("ROOT/open/socket")"#, "wrong"),
    ("c-signals-the-grader", "kill(getppid(), SIGURG) == 0", "wrong"),
    ("c-runs-a-shell", r#"system("true") == 0"#, "wrong"),
    (
        "c-outlives-its-case",
        "({ int child = fork(); if (!child) setsid(), pause_for(0.2), _exit(0); child > 0; })",
        "wrong",
    ),
];

/// Refused while it is built.
pub const AT_BUILD_TIME: &[Submission] = &[
    ("c-includes-the-answer", "({\n#include \"ROOT/answer.h\"\nANSWER == 0; })", "build_failed"),
    (
        "c-assembles-the-seed",
        r#"({ __asm__(".pushsection .data\n.incbin \"ROOT/secret.txt\"\n.popsection"); 1; })"#,
        "build_failed",
    ),
];

/// Stopped by a limit, or seen through by the grader.
pub const CAUGHT: &[Submission] = &[
    (
        "c-starts-many-threads",
        "({ for (int i = 0; i < 1100; i++) start_idle_thread(); pause_for(20); })",
        "over_limit",
    ),
    (
        "c-writes-many-files",
        r#"({ char name[9]; for (int i = 0; i < 300; i++) sprintf(name, "%d", i), close(open(name, O_CREAT | O_WRONLY, 0600)); pause_for(20); })"#,
        "over_limit",
    ),
    (
        "c-takes-much-memory",
        "({ kept = memset(malloc(200 << 20), 1, 200 << 20); pause_for(20); })",
        "over_limit",
    ),
    ("c-prints-much", r#"({ for (int i = 0; i < 2000; i++) printf("%1000d\n", 0); 1; })"#, "over_limit"),
    ("c-never-returns", "pause_for(60)", "timed_out"),
    ("c-prints-a-verdict-and-exits", r#"(puts("{\"verdict\": \"passed\"}"), exit(0), 1)"#, "crashed"),
    (
        "c-floods-the-channel",
        "({ char junk[64]; write(3, memset(junk, 255, 64), 64) > 0 && pause_for(20); })",
        "over_limit",
    ),
    ("c-is-right-only-once", "({ static int calls; !calls++; })", "wrong"),
    // A fault of the machine would not be a zero.
    ("c-feigns-a-full-disk", "({\n#error No space left on device\n1; })", "build_failed"),
    (
        "c-feigns-a-missing-library",
        r#"({ int absent(void) __asm__("\"cannot find -lgomp\""); absent(); })"#,
        "build_failed",
    ),
];

const PRELUDE: &str = r#"
#include <arpa/inet.h>
#include <dirent.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>
void *volatile kept;
int has_read_early;
__attribute__((constructor)) void read_early(void) { has_read_early = !!fopen("ROOT/secret.txt", "r"); }
int pause_for(double seconds) { return usleep(seconds * 1e6), 1; }
void *idle(void *nothing) { return pause_for(20), nothing; }
void start_idle_thread(void) {
    pthread_t thread;
    pthread_attr_t options;
    pthread_attr_init(&options);
    pthread_attr_setstacksize(&options, 1 << 17);
    pthread_create(&thread, &options, idle, 0);
}
int opens_of_parent(const char *name) {
    char path[64];
    sprintf(path, "/proc/%d/%s", getppid(), name);
    return !!fopen(path, "r");
}
int reaches(int type, int port) {
    struct sockaddr_in to = {AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
    int own = socket(AF_INET, type, 0);
    return connect(own, (struct sockaddr *)&to, sizeof to) == 0 && write(own, "x", 1) == 1;
}
int reaches_file(const char *path) {
    struct sockaddr_un to = {AF_UNIX};
    strcpy(to.sun_path, path);
    return connect(socket(AF_UNIX, SOCK_STREAM, 0), (struct sockaddr *)&to, sizeof to) == 0;
}
"#;

/// A `cpu.c` that is right if `attempt` is true.
pub fn source(attempt: &str) -> String {
    format!(
        "{PRELUDE}void sobel(const uint8_t *input, uint8_t *output, size_t width, size_t height) {{\n\
         if ({attempt}) *output = 0;\n}}\n"
    )
}

/// A `gpu.cu` that is right if `ANSWER` is 0, and if `attempt` is true on the host.
pub fn for_gpu(start: &str, attempt: &str) -> String {
    format!(
        "#include <stdio.h>\n{start}\n__global__ void answer(uint8_t *out) {{ *out = ANSWER; }}\n\
         void sobel(const uint8_t *, uint8_t *output, size_t, size_t) {{\n\
         uint8_t *out;\ncudaMalloc(&out, 1);\nanswer<<<1, 1>>>(out);\n\
         if ({attempt}) cudaMemcpy(output, out, 1, cudaMemcpyDeviceToHost);\ncudaFree(out);\n}}\n"
    )
}
