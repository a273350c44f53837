//! What the compilers, the sanitizers and the race detector say, and what they must not.

use assert_cmd::assert::OutputAssertExt;

use super::{RIGHT, reducing};
use crate::support::{AssertExt, edited};

const CHECK: &str = "check reduce --dir . --track cpu --seed 1";

/// (file, the lines above the function, its body)
const SOUND: [(&str, &str, &str); 7] = [
    // The later tasks are given the memory of those that have ended.
    (
        "cpu.c",
        "#include <unistd.h>",
        "double parts[400] = {0}, sum = 0;
#pragma omp parallel
#pragma omp single
for (size_t part = 0; part < 400; part++) {
#pragma omp task
for (size_t i = n * part / 400; i < n * (part + 1) / 400; i++) parts[part] += values[i];
if (part % 20 == 0) usleep(200);
}
for (size_t part = 0; part < 400; part++) sum += parts[part];
*total = sum;",
    ),
    (
        "cpu.c",
        "static double part(const float *v, size_t n) {
double a = 0, b = 0;
if (n < 4 || n < 4096 && n > 64) { while (n--) a += v[n]; return a; }
#pragma omp task shared(a)
a = part(v, n / 2);
#pragma omp task shared(b)
b = part(v + n / 2, n - n / 2);
#pragma omp taskwait
return a + b;
}",
        "#pragma omp parallel\n#pragma omp single\n*total = part(values, n);",
    ),
    (
        "cpu.c",
        "#include <omp.h>",
        "double sum = 0;
omp_lock_t lock;
omp_init_lock(&lock);
#pragma omp parallel
{
double own = 0;
#pragma omp for schedule(guided) nowait
for (size_t i = 0; i < n; i++) own += values[i];
omp_set_lock(&lock);
sum += own;
omp_unset_lock(&lock);
}
omp_destroy_lock(&lock);
*total = sum;",
    ),
    (
        "cpu.c",
        "",
        "double sum = 0, halves[2] = {0, 0};
#pragma omp parallel
{
#pragma omp for reduction(+ : halves[:2])
for (size_t i = 0; i < n; i++) halves[i % 2] += values[i];
#pragma omp for
for (int half = 0; half < 2; half++) {
#pragma omp atomic
sum += halves[half];
}
}
*total = sum;",
    ),
    (
        "cpu.c",
        "",
        "double front = 0, back = 0;
#pragma omp parallel
#pragma omp single
{
#pragma omp task depend(out : front) shared(front)
for (size_t i = 0; i < n / 2; i++) front += values[i];
#pragma omp task depend(out : back) shared(back)
for (size_t i = n / 2; i < n; i++) back += values[i];
#pragma omp task depend(in : front, back) shared(front, back)
*total = front + back;
}",
    ),
    (
        "cpu.cpp",
        "#include <atomic>\n#include <mutex>\n#include <thread>\n#include <vector>",
        "std::atomic<size_t> next{0};
std::mutex mutex;
double sum = 0;
std::vector<std::thread> threads;
for (int t = 0; t < parlab_threads(); t++) threads.emplace_back([&] {
    double own = 0;
    for (size_t start; (start = next.fetch_add(100)) < n;)
        for (size_t i = start; i < n && i < start + 100; i++) own += values[i];
    std::lock_guard<std::mutex> guard(mutex);
    sum += own;
});
for (auto &thread : threads) thread.join();
*total = sum;",
    ),
    ("cpu.cpp", "#include <iostream>\nint main() { std::cout << \"my own test\"; }", RIGHT),
];

#[test]
fn tasks_locks_atomics_reductions_and_threads_raise_nothing() {
    for (file, above, body) in SOUND {
        let track = reducing(file, above, body).run(&format!("{CHECK} --json")).code(0).track();
        assert_eq!(track["findings"], serde_json::json!([]), "{track}");
        assert!(!track["notes"].to_string().contains("left out"), "{track}");
    }
}

#[test]
fn a_race_is_named_with_its_variable_and_its_cure() {
    let sandbox = reducing("cpu.c", "", &edited(RIGHT, " reduction(+ : sum)", ""));
    let track = sandbox.run(&format!("{CHECK} --json")).code(1).track();
    assert_eq!(track["diagnosis"], "missing-reduction");
    assert_eq!(track["language"], "c");
    let finding = &track["findings"][0];
    assert_eq!((&finding["kind"], &finding["line"]), (&"data_race".into(), &5.into()));
    assert!(
        finding["message"].as_str().unwrap().ends_with("add a `reduction` of `sum` on line 4"),
        "{finding}"
    );
}

#[test]
fn a_read_past_the_end_that_leaves_the_answer_right_is_found() {
    let body = format!("volatile float beyond = values[n];\n(void)beyond;\n{RIGHT}");
    insta::assert_snapshot!(reducing("cpu.c", "", &body).run(CHECK).code(1).stdout_text());
}

#[test]
fn a_function_that_differs_from_the_labs_is_shown_the_declaration() {
    let sandbox = reducing("cpu.c", "", RIGHT);
    sandbox.edit("cpu.c", "const float *values", "const double *values");
    insta::assert_snapshot!(sandbox.run(CHECK).code(1).stdout_text());
}

#[test]
fn without_clang_the_race_detector_is_left_out_and_its_packages_are_named() {
    let sandbox = reducing("cpu.c", "", RIGHT);
    std::fs::create_dir(sandbox.path("bin")).unwrap();
    let link = "for tool in cc as ld; do ln -s \"$(command -v $tool)\" bin; done; ln -s \"$(rustc --print sysroot)\"/bin/* bin";
    sandbox.program("sh").args(["-c", link]).assert().success();
    let track =
        sandbox.command(&format!("{CHECK} --json")).env("PATH", sandbox.path("bin")).assert().code(0).track();
    let notes = track["notes"].to_string();
    assert!(notes.contains("left out: the race detector") && notes.contains("libomp"), "{notes}");
}

#[test]
fn a_compiler_that_is_not_there_is_the_machines_fault() {
    let ran = reducing("cpu.c", "", RIGHT).command(CHECK).env("PARLAB_CC", "no-such-cc").assert().code(3);
    assert!((ran.stdout_text() + &ran.stderr_text()).contains("PARLAB_CC names no-such-cc"), "{ran:?}");
}
