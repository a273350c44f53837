//! What a student with no card is told.

use serde_json::Value;

use crate::support::{AssertExt, Sandbox, shipped};

const TRANSPOSE: &str = "\
__global__ void transpose(const float* in, float* out, int n) {
    int x = blockIdx.x * 32 + threadIdx.x, y = blockIdx.y * 8 + threadIdx.y;
    float value = in[y * n + x];
    out[x * n + y] = value;
}
";
const RUN: &str = "cuda run t.cu --kernel transpose --grid 128,512 --block 32,8 --arg f32[16777216]=1 --arg f32[16777216] \
                   --arg i32=4096 --estimate";

const PROGRAM: &str = r#"#include <cstdio>
__global__ void settle(float* x, int steps) {
    float value = x[threadIdx.x];
    for (int k = 0; k < steps; k++) value = 1 / (1 + value);
    x[threadIdx.x] = value;
}
int main() {
    float *x, ms;
    cudaEvent_t start, end;
    cudaMalloc(&x, 128);
    cudaMemset(x, 0, 128);
    cudaEventCreate(&start);
    cudaEventCreate(&end);
    cudaEventRecord(start);
    for (int turn = 0; turn < 100; turn++) settle<<<1, 32>>>(x, 1000);
    cudaEventRecord(end);
    cudaEventSynchronize(end);
    cudaEventElapsedTime(&ms, start, end);
    printf("%f\n", ms);
    return cudaFree(x);
}
"#;

fn transpose() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("t.cu", TRANSPOSE);
    sandbox
}

fn seconds(estimate: &Value) -> f64 {
    estimate["seconds"].as_f64().unwrap()
}

#[test]
fn a_large_launch_is_sampled_and_its_next_run_says_what_the_change_gained() {
    let sandbox = transpose();
    let first = sandbox.run(RUN).code(0).stdout_text();
    sandbox.edit("t.cu", "out[x * n + y]", "out[y * n + x]");
    insta::assert_snapshot!(first + "\n----\n\n" + &sandbox.run(RUN).code(0).stdout_text());
    let report = sandbox.run(&format!("{RUN} --json")).code(0).json();
    let estimate = &report["estimate"];
    assert_eq!((&estimate["card"], &estimate["bound_by"]), (&"h100".into(), &"memory_bandwidth".into()));
    assert!(estimate["previous_seconds"].as_f64().unwrap() > 2.0 * seconds(estimate));
    assert!(report["totals"].is_null() && report["coverage"]["checked_blocks"].as_u64().unwrap() <= 64);
}

#[test]
fn a_kernel_with_a_fault_gets_its_finding_and_no_estimate() {
    let sandbox = transpose();
    let report = sandbox
        .edit("t.cu", "in[y * n + x]", "in[y * n + x + 1]")
        .run(&format!("{RUN} --json"))
        .code(1)
        .json();
    assert_eq!(
        (&report["findings"][0]["kind"], &report["estimate"]),
        (&"out_of_bounds".into(), &Value::Null)
    );
}

#[test]
fn a_loop_whose_end_cannot_be_foreseen_is_given_up() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "w.cu",
        "__global__ void wander(unsigned* x) { unsigned v = *x; while (v != 1) v = v * v + 2; *x = v; }",
    );
    let ran =
        sandbox.run("cuda run w.cu --kernel wander --grid 1 --block 1 --arg u32[1]=0 --estimate").code(3);
    assert!(ran.stdout_text().contains("whose length cannot be told beforehand"), "{}", ran.stdout_text());
}

#[test]
fn a_card_from_a_file_is_used_and_claims_no_error() {
    let sandbox = transpose();
    let slow = shipped("grader/estimate/cards/h100.toml").replace("\"h100\"", "\"slow\"");
    let clock = slow.lines().find(|line| line.starts_with("clock_hz")).unwrap();
    sandbox.write("slow.toml", slow.replace(clock, "clock_hz = 1e9"));
    let [built_in, own] =
        ["h100", "slow.toml"].map(|card| sandbox.run(&format!("{RUN} --card {card} --json")).code(0).json());
    assert_eq!(
        (&own["estimate"]["card"], &own["estimate"]["median_error_percent"]),
        (&"slow".into(), &Value::Null)
    );
    assert!((1.9..2.0).contains(&(seconds(&own["estimate"]) / seconds(&built_in["estimate"]))));
}

#[test]
fn wrong_cards_are_refused() {
    let sandbox = transpose();
    sandbox.write("newer.toml", "format = 2").write("short.toml", "format = 1\nname = \"a\"");
    let flags = ["--card a100", "--card newer.toml", "--card short.toml", "--device cuda"];
    let errors = flags.map(|flags| sandbox.run(&format!("{RUN} {flags}")).code(2).error());
    insta::assert_snapshot!(errors.concat() + &sandbox.run("cuda measure -o t.cu").code(2).error());
}

#[test]
fn a_programs_events_read_the_estimate() {
    let sandbox = Sandbox::new();
    let report = sandbox.write("p.cu", PROGRAM).run("cuda exec p.cu --device sim --json").code(0).json();
    let timed = report["printed"].as_str().unwrap().trim().parse::<f64>().unwrap() / 1e3;
    assert!((timed / seconds(&report["estimate"]) - 1.0).abs() < 0.01, "{report}");
    insta::assert_snapshot!(sandbox.run("cuda exec p.cu --device sim").code(0).stderr_text());
}

#[test]
fn grade_shows_what_rsqrt_gains_over_pow_and_gives_no_points_for_it() {
    let sandbox = Sandbox::new();
    sandbox.run("init . nbody").code(0);
    sandbox.copy("labs/nbody/solution/01-plain", "nbody");
    sandbox.run("profile").code(0);
    sandbox.copy("labs/nbody/solution/03-rsqrt", "nbody");
    let text = sandbox.run("grade --track gpu --device sim --seed 1").code(0).stdout_text();
    insta::assert_snapshot!(crate::support::without_measures(&text));
    for plot in ["ladder", "ladder-with-copies", "time", "roofline"] {
        assert!(
            sandbox.read(&format!("parlab-report/nbody-gpu-{plot}.svg")).contains("stimated for an H100"),
            "{plot}"
        );
    }
}

#[test]
fn host_code_in_cuda_gets_the_estimate_that_rust_gets_for_the_same_kernel() {
    let profile = |solution| {
        let report =
            Sandbox::new().run(&format!("profile sobel --solution {solution} --json")).code(0).json();
        report["labs"][0]["profile"]["estimate"].clone()
    };
    let [rust, cuda] = ["01-plain", "cuda-01-plain"].map(profile);
    for field in ["seconds", "total_seconds"] {
        let ratio = cuda[field].as_f64().unwrap() / rust[field].as_f64().unwrap();
        assert!((0.9..1.1).contains(&ratio), "{field}: {ratio}");
    }
}
