//! Launches that are too large for every check, of which the simulator checks a sample.

use assert_cmd::assert::Assert;
use insta::assert_snapshot;
use serde_json::{Value, json};

use crate::support::{AssertExt, Sandbox};

const LAUNCH: &str = "cuda run k.cu --kernel k --grid 2048 --block 256 --arg i32[524288]=iota --arg i32[524288]=0 --arg i32=524288";

/// Reverses each block's values, with no barrier in the blocks for which `CARELESS` holds.
const REVERSE: &str = "  __shared__ int s[256];
  s[t] = in[i];
  if (!(CARELESS)) __syncthreads();
  out[i] += s[255 - t];";

fn sandbox_with(body: &str) -> Sandbox {
    let head = "__global__ void k(const int* in, int* out, int n) {\n  int t = threadIdx.x, i = blockIdx.x * blockDim.x + t;";
    let sandbox = Sandbox::new();
    sandbox.write("k.cu", format!("{head}\n{body}\n}}\n"));
    sandbox
}

fn run(body: &str, flags: &str) -> Assert {
    sandbox_with(body).run(&format!("{LAUNCH} --json {flags}"))
}

fn first_finding(ran: Assert) -> Value {
    let finding = ran.code(1).json()["findings"][0].clone();
    json!([finding["kind"], finding["block"][0]])
}

#[test]
fn a_sampled_launch_says_so_and_gives_the_results_and_counts_of_a_full_one() {
    let sandbox = sandbox_with(&REVERSE.replace("CARELESS", "n < 0"));
    let [sampled, full] = [("sampled", ""), ("full", "--check-all")]
        .map(|(name, flag)| sandbox.run(&format!("{LAUNCH} --json --dump {name} {flag}")).code(0).json());
    assert_eq!(
        full["coverage"],
        json!({ "launches": 1, "sampled_launches": 0, "blocks": 2048, "checked_blocks": 2048 })
    );
    assert_eq!(sampled["profile"], full["profile"]);
    assert_eq!(sampled["buffers"][1]["first"][0], "255");
    let dumped = |name: &str| std::fs::read(sandbox.path(name).join("arg1.bin")).unwrap();
    assert!(dumped("sampled") == dumped("full"));
    let text = sandbox.run(LAUNCH).code(0).stdout_text();
    assert_snapshot!(&text[text.find("  Checks").unwrap()..]);
}

#[test]
fn the_first_block_and_the_last_have_every_check() {
    for block in [0, 2047] {
        let body = REVERSE.replace("CARELESS", &format!("blockIdx.x == {block}"));
        assert_eq!(first_finding(run(&body, "")), json!(["shared_race", block]));
    }
}

#[test]
fn a_race_between_neighbouring_blocks_is_in_the_sample() {
    assert_eq!(first_finding(run("  out[i] = in[i] + out[max(i - 256, t)];", ""))[0], "global_race");
}

#[test]
fn a_race_in_one_block_of_the_middle_needs_the_flag() {
    let body = REVERSE.replace("CARELESS", "blockIdx.x == 777");
    run(&body, "").code(0);
    assert_eq!(first_finding(run(&body, "--check-all")), json!(["shared_race", 777]));
}

#[test]
fn addresses_and_assertions_are_checked_in_every_block() {
    let overrun = "  out[i] = in[i == 777 * 256 + 5 ? n : i];";
    assert_eq!(first_finding(run(overrun, "")), json!(["out_of_bounds", 777]));
    assert_eq!(first_finding(run("  assert(in[i] != 777 * 256);", "")), json!(["assertion_failed", 777]));
}

#[test]
fn blocks_that_wait_for_each_other_pass_although_the_sample_leaves_some_out() {
    let chain = "  volatile int* ready = out + 1;
  if (t == 0) {
    while (blockIdx.x > 0 && !ready[blockIdx.x - 1]) {}
    __threadfence();
    out[0] += 1;
    __threadfence();
    ready[blockIdx.x] = 1;
  }
  __syncthreads();
  if (i > 4096) for (int k = 0; k < 4; k++) out[i] += in[i];";
    let document = run(chain, "").code(0).json();
    assert_eq!(
        json!([document["coverage"]["sampled_launches"], document["buffers"][1]["first"][0]]),
        json!([1, "2048"])
    );
}

#[test]
fn the_sample_leaves_no_trace_in_variables_the_heap_or_the_prints() {
    let body = r#"  static __device__ int visits;
  for (int k = 0; k < 4; k++) out[i] += in[i];
  if (t != 0) return;
  int* scrap = (int*)malloc(4096);
  assert(scrap);
  if (atomicAdd(&visits, 1) == gridDim.x - 1) printf("last\n");
  if (i == 0) printf("first\n");"#;
    let document = run(body, "").code(0).json();
    assert_eq!(
        json!([document["coverage"]["sampled_launches"], document["printed"]]),
        json!([1, "first\nlast\n"])
    );
}

#[test]
fn a_small_launch_has_every_check_in_every_block() {
    let sandbox = sandbox_with(&REVERSE.replace("CARELESS", "blockIdx.x == 77"));
    let ran = sandbox.run(&format!("{} --json", LAUNCH.replace("2048", "256")));
    assert_eq!(first_finding(ran), json!(["shared_race", 77]));
}
