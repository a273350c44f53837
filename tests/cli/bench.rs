//! `parlab bench`, on labs with tiny workloads. No test asserts a speed.

use assert_cmd::assert::OutputAssertExt;
use serde_json::Value;

use crate::support::{AssertExt, Sandbox, edited, shipped, skip};

const PLAN: &str = r#"
format = 1
flops_per_work = 18

[[workload]]
track = "cpu"
input = INPUT

[[peer]]
name = "C"
track = "cpu"
file = "openmp.c"
flags = ["-O2", "-lm"]
"#;

/// Stands in for OpenMP, which not every C compiler has.
const ONE_THREAD: &str = "#include <time.h>
static double omp_get_wtime(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec + 1e-9 * now.tv_nsec;
}";

/// A copy of `lab` with its lowest and its highest rung, and its C peer.
fn small_lab(lab: &str, input: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    for part in ["lab.toml", "stub", "solution/01-plain", "solution/reference"] {
        sandbox.copy(&format!("labs/{lab}/{part}"), &format!("small/{part}"));
    }
    let peer = edited(&shipped(&format!("labs/{lab}/bench/openmp.c")), "#include <omp.h>", ONE_THREAD);
    sandbox.write("small/bench/openmp.c", peer).write("small/bench/bench.toml", edited(PLAN, "INPUT", input));
    sandbox
}

fn small_sobel() -> Sandbox {
    small_lab("sobel", "{ width = 301, height = 200 }")
}

/// Each entry of the first measurement: its name, role, verdict and number of samples.
fn entries(track: &Value) -> Vec<String> {
    let word = |value: &Value| value.as_str().unwrap().to_owned();
    let describe = |entry: &Value| {
        let samples = entry["seconds"].as_array().unwrap().len();
        format!("{} {} {} {samples}", word(&entry["name"]), word(&entry["role"]), word(&entry["verdict"]))
    };
    track["races"][0]["entries"].as_array().unwrap().iter().map(describe).collect()
}

#[test]
fn the_ladder_and_a_peer_are_timed_checked_and_plotted() {
    let sandbox = small_lab("nbody", "{ bodies = 700 }");
    sandbox.edit("small/bench/bench.toml", "= 18", "= 18\nreals_per_work = { 01-plain = 3 }");
    let ran = sandbox.run("bench ./small --peers --samples 2 --seed 1 --json --out out").code(0);
    let track = ran.track();
    assert_eq!(entries(&track), ["01-plain rung passed 2", "reference rung passed 2", "C peer passed 2"]);
    assert_eq!(track["races"][0]["entries"][2]["remark"], Value::Null);
    assert_eq!(track["races"][0]["work"], 700.0 * 700.0);
    assert_eq!(track["races"][0]["least_bytes"], 700.0 * (4.0 + 4.0 * 12.0));
    assert_eq!(track["races"][0]["entries"][0]["bytes"], 700.0 * 700.0 * 3.0 * 4.0);
    for ceiling in
        ["copy_bytes_per_second", "f32_flops_per_second", "f64_flops_per_second", "empty_call_seconds"]
    {
        assert!(track["ceilings"][ceiling].as_f64() > Some(0.0), "{ceiling}");
    }
    if std::thread::available_parallelism().unwrap().get() > 1 {
        assert_eq!(track["sweep"]["curves"][0]["points"][0]["seconds"].as_array().unwrap().len(), 2);
        assert!(sandbox.read("out/small-cpu-threads.svg").contains("arithmetic alone"));
    } else {
        skip("a sweep over threads needs two cores");
    }
    assert!(sandbox.read("out/small-cpu-ladder.svg").contains("01-plain"));
    assert!(sandbox.read("out/small-cpu-roofline.svg").contains("GB/s"));
    assert_eq!(serde_json::from_str::<Value>(&sandbox.read("out/bench.json")).unwrap(), ran.json());
    assert_eq!(ran.json()["labs"][0]["tracks"][1]["ceilings"]["estimated_card"], "h100");
}

#[test]
fn a_student_hears_which_rung_they_have_reached() {
    let sandbox = small_sobel();
    sandbox.copy("labs/sobel/solution/01-plain/cpu.rs", "work/small/cpu.rs");
    let ran = sandbox.run("bench ./small --dir work --track cpu --samples 1 --no-sweeps --seed 1").code(0);
    assert!(
        ran.stdout_text().contains("\nyours ") && ran.stdout_text().contains("Rung reached: "),
        "{}",
        ran.stdout_text()
    );
}

#[test]
fn a_wrong_solution_gets_no_time_and_a_wrong_peer_a_remark() {
    let sandbox = small_sobel();
    sandbox.write("work/small/cpu.rs", "pub fn sobel(_: &[u8], _: &mut [u8], _: usize, _: usize) {}");
    sandbox.write("small/bench/openmp.c", edited(&sandbox.read("small/bench/openmp.c"), " + 0.5f", ""));
    let track = sandbox
        .run("bench ./small --dir work --track cpu --peers --samples 1 --no-sweeps --seed 1 --json")
        .code(1)
        .track();
    assert_eq!(entries(&track)[2..], ["yours challenger wrong 0", "C peer passed 1"]);
    assert!(track["races"][0]["entries"][3]["remark"].as_str().unwrap().contains("values differ"));
}

#[test]
fn a_bundle_needs_no_rust_and_a_peer_without_its_compiler_is_skipped() {
    let sandbox = small_sobel();
    sandbox.run("build ./small --solution reference -o small.bundle").code(0);
    let arguments = "bench --bundle small.bundle --track cpu --peers --samples 1 --no-sweeps --seed 1 --json";
    let track = sandbox.command(arguments).env("PATH", "").env_remove("CC").assert().code(0).track();
    assert_eq!(entries(&track), ["01-plain rung passed 1", "reference rung passed 1", "C peer skipped 0"]);
    assert!(track["races"][0]["entries"][2]["remark"].as_str().unwrap().contains("cannot start cc"));
}

#[test]
fn a_lab_that_has_only_doubles_is_timed_in_doubles() {
    let sandbox = Sandbox::new();
    for part in ["lab.toml", "stub", "baseline", "solution/01-plain"] {
        sandbox.copy(&format!("labs/reduce/{part}"), &format!("wide/{part}"));
    }
    sandbox.edit("wide/lab.toml", "[problem]", "[problem]\nprecisions = [\"f64\"]").edit(
        "wide/lab.toml",
        "scored = { n = 16_777_216,",
        "scored = { n = 1000,",
    );
    let rung = "wide/solution/01-plain/cpu.rs";
    sandbox.write(rung, sandbox.read(rung).replace("f32", "f64"));
    let bench = "bench ./wide --track cpu --samples 1 --no-sweeps --seed 1 --json";
    assert_eq!(sandbox.run(bench).code(0).track()["races"][0]["precision"], "f64");

    let plan = "format = 1\nworkload = [{ track = \"cpu\", input = { n = 9 }, precision = \"f32\" }]";
    let ran = sandbox.write("wide/bench/bench.toml", plan).run(bench).code(2);
    assert!(ran.error().contains("workload 1: the lab is not built for f32"), "{ran:?}");
}

#[test]
fn with_no_card_the_times_are_marked_as_estimates() {
    let track = Sandbox::new().run("bench sobel --track gpu --seed 1 --json").code(0).track();
    assert_eq!((&track["verdict"], &track["ceilings"]["estimated_card"]), (&"passed".into(), &"h100".into()));
    let said = Sandbox::new().run("bench sobel --track gpu --seed 1").code(0).stdout_text();
    insta::assert_snapshot!(said);
}

#[test]
fn a_faulty_plan_is_refused_with_its_cause() {
    let sandbox = small_sobel();
    let plan = sandbox.read("small/bench/bench.toml");
    let faults = [
        ("flops_per_work", "flop_per_work", "line 3: unknown field `flop_per_work`"),
        ("= 18", "= nan", "`flops_per_work` must be a number"),
        ("= 18", "= 18\nreals_per_work = { plain = 2 }", "`plain` must be a rung"),
        ("width = 301", "width = 0", "workload 1: "),
        ("openmp.c", "../lab.toml", "peer `C`: there is no file"),
    ];
    for (from, to, cause) in faults {
        sandbox.write("small/bench/bench.toml", edited(&plan, from, to));
        let ran = sandbox.run("bench ./small").code(2);
        assert!(ran.error().contains("bench.toml") && ran.error().contains(cause), "{}", ran.error());
    }
}

/// A sum for `reduce`, which refuses a call whose first value is not that of the call before.
const SAME_INPUT_PEER: &str = r#"#include "peer.h"
int main(void) {
    for (float first = 0;;) {
        size_t bytes, ignored;
        peer_begin();
        float *values = peer_array(&bytes), *total = peer_array(&ignored);
        if (first != 0 && first != values[0]) peer_fail("the input has changed");
        first = values[0];
        *total = 0;
        for (size_t i = 0; i < bytes / sizeof(float); i++) *total += values[i];
        peer_answer(0.001);
    }
}"#;

#[test]
fn a_peer_serves_a_lab_of_ones_own_and_a_workload_may_keep_to_one_input() {
    let sandbox = Sandbox::new();
    for part in ["lab.toml", "stub", "baseline", "solution/01-plain"] {
        sandbox.copy(&format!("labs/reduce/{part}"), &format!("own/{part}"));
    }
    let plan = "format = 1
        workload = [{ track = 'cpu', input = { n = 99 }, one_input = true }, { track = 'cpu', input = { n = 99 } }]
        peer = [{ name = 'C', track = 'cpu', file = 'sum.c' }]";
    sandbox.write("own/bench/bench.toml", plan).write("own/bench/sum.c", SAME_INPUT_PEER);
    let track = sandbox.run("bench ./own --track cpu --peers --samples 2 --no-sweeps --json").code(0).track();
    assert_eq!(entries(&track), ["01-plain rung passed 2", "C peer passed 2"]);
    assert_eq!(track["races"][0]["entries"][1]["remark"], Value::Null);
    assert_eq!(track["races"][1]["entries"][1]["remark"], "the input has changed");
}
