//! Cautions, which fail nothing, and the findings of the memory model.

use insta::assert_snapshot;
use serde_json::json;

use crate::support::{AssertExt, Sandbox};

/// The threads that have no more to add skip the barrier, and end.
const BARRIER_IN_IF: &str = r#"extern "C" __global__ void reduce(const float* values, float* total, int n) {
    __shared__ float part[256];
    int t = threadIdx.x, i = blockIdx.x * blockDim.x + t;
    part[t] = i < n ? values[i] : 0.0f;
    __syncthreads();
    for (int half = 128; half > 0; half /= 2)
        if (t < half) {
            part[t] += part[t + half];
            __syncthreads();
        }
    if (t == 0) atomicAdd(total, part[0]);
}
"#;

/// The threads past the end leave, and their slots keep what they were given at the start.
const LEAVES_EARLY: &str = r#"extern "C" __global__ void reduce(const float* values, float* total, int n) {
    __shared__ float part[256];
    int t = threadIdx.x, i = blockIdx.x * blockDim.x + t;
    part[t] = 1.0f;
    if (i >= n) return;
    part[t] = values[i];
    __syncthreads();
    if (t == 0) for (int k = 0; k < 256; k++) atomicAdd(total, part[k]);
}
"#;

const LAUNCH: &str = "cuda run reduce/kernel.cu --kernel reduce --grid 2 --block 256 --arg f32[512]=1 --arg f32[1]=0 --arg i32=512";
const CHECK: &str = "check reduce --track gpu --device sim";

fn with_kernel(kernel: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.run("init . reduce").code(0);
    sandbox.write("reduce/kernel.cu", kernel);
    sandbox
}

#[test]
fn a_barrier_that_ended_threads_never_reach_is_a_caution_of_a_launch() {
    let sandbox = with_kernel(BARRIER_IN_IF);
    let document = sandbox.run(&format!("{LAUNCH} --json --html page.html")).code(0).json();
    let caution = &document["cautions"][0];
    assert_eq!(
        json!([document["findings"], caution["kind"], caution["file"], caution["line"]]),
        json!([[], "divergent_barrier", "kernel.cu", 9])
    );
    assert!(sandbox.read("page.html").contains("<b>Caution:</b> kernel.cu:9: thread 0 of block 0 waits"));
    let text = sandbox.run(LAUNCH).code(0).stdout_text();
    assert_snapshot!(&text[text.find("kernel.cu:9: caution").unwrap()..]);
}

#[test]
fn a_caution_fails_no_track_and_shows_in_the_terminal_and_on_the_page() {
    let sandbox = with_kernel(BARRIER_IN_IF);
    let command = format!("{CHECK} --case past-a-block");
    assert_snapshot!(sandbox.run(&format!("{command} --out out")).code(0).stdout_text());
    assert!(sandbox.read("out/report.html").contains("<b>Caution:</b> kernel.cu:9:"));
    let track = sandbox.run(&format!("{command} --json")).code(0).track();
    assert_eq!(track["cautions"].as_array().unwrap().len(), 1);
}

#[test]
fn a_caution_is_the_first_suspect_of_a_wrong_answer() {
    let ran = with_kernel(LEAVES_EARLY).run(&format!("{CHECK} --json")).code(1);
    assert_eq!(ran.outcome(), "wrong: divergent-barrier");
    assert_eq!(json!([ran.track()["findings"], ran.track()["cautions"][0]["line"]]), json!([[], 7]));
}

#[test]
fn a_caution_is_no_suspect_if_a_case_is_wrong_without_it() {
    let doubled = LEAVES_EARLY.replace("1.0f", "0.0f").replace("= values[i]", "= 2 * values[i]");
    let ran = with_kernel(&doubled).run(&format!("{CHECK} --json")).code(1);
    assert_ne!(ran.outcome(), "wrong: divergent-barrier");
}

#[test]
fn each_misuse_of_a_total_is_a_race_with_its_own_advice_and_its_file() {
    let bodies = [
        "if (threadIdx.x == 0) *(volatile float*)total += values[0];",
        "atomicAdd_block(total, values[0]);",
        "if (blockIdx.x + threadIdx.x == 0) *total = 0; __syncthreads(); atomicAdd(total, values[0]);",
        "if (threadIdx.x == 0) { __threadfence(); *total += values[0]; __threadfence(); }",
    ];
    let message = |body| {
        let kernel = format!("__global__ void reduce(const float* values, float* total, int n) {{ {body} }}");
        let document = Sandbox::new().write("reduce/kernel.cu", kernel).run(&format!("{LAUNCH} --json"));
        let finding = document.code(1).json()["findings"][0].clone();
        assert_eq!(json!([finding["kind"], finding["file"]]), json!(["global_race", "kernel.cu"]));
        finding["message"].as_str().unwrap().to_owned()
    };
    assert_snapshot!(bodies.map(message).join("\n"));
}
