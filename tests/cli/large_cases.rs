//! A lab's large cases on the simulator, which cross the limits that solutions hard-code.

use assert_cmd::assert::Assert;
use insta::assert_snapshot;
use serde_json::{Value, json};

use crate::support::{AssertExt, Sandbox};

const CHECK: &str = "check reduce --track gpu --device sim";
const BLOCKS: &str = "(n as u32).div_ceil(256)";

/// A student's folder with a right sum by a tree in each block, and then one edit.
fn tree_but(file: &str, from: &str, to: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.run("init . reduce").code(0);
    sandbox.copy("labs/reduce/solution/02-shared-tree", "reduce").edit(&format!("reduce/{file}"), from, to);
    sandbox
}

fn first_failure(ran: &Assert) -> Value {
    let track = ran.track();
    let mut cases = track["cases"].as_array().unwrap().iter();
    json!([ran.outcome(), cases.find(|case| case["verdict"] != "passed").unwrap()["name"]])
}

#[test]
fn a_grid_that_is_capped_without_a_loop_is_wrong() {
    for (cap, case) in [(1024, "large"), (65_535, "past-65535-blocks")] {
        let sandbox = tree_but("gpu.rs", BLOCKS, &format!("{BLOCKS}.min({cap})"));
        let ran = sandbox.run(&format!("{CHECK} --json")).code(1);
        assert_eq!(first_failure(&ran), json!(["wrong: grid-too-small", case]));
    }
}

#[test]
fn an_index_of_16_bits_is_wrong() {
    let index = "blockIdx.x * blockDim.x + t";
    for (ty, outcome) in [("short", "wrong: out-of-bounds"), ("unsigned short", "wrong: inputs-lost")] {
        let sandbox = tree_but("kernel.cu", index, &format!("({ty})({index})"));
        let ran = sandbox.run(&format!("{CHECK} --json")).code(1);
        assert_eq!(first_failure(&ran), json!([outcome, "large"]));
    }
}

#[test]
fn the_report_says_which_cases_had_every_check_and_the_flag_gives_them_to_all() {
    let sandbox =
        tree_but("kernel.cu", "if (t == 0)", "if (blockIdx.x == 777 && t == 1) sums[0] += 0; if (t == 0)");
    let command = format!("{CHECK} --case large");
    assert_snapshot!(sandbox.run(&format!("{command} --out out")).code(0).stdout_text());
    assert!(sandbox.read("out/report.html").contains(" of 3907 blocks</td>"));
    let small = sandbox.run(&format!("{CHECK} --case whole-blocks --json")).code(0).track();
    assert_eq!(
        small["cases"][0]["coverage"],
        json!({ "launches": 1, "sampled_launches": 0, "blocks": 32, "checked_blocks": 32 })
    );
    let ran = sandbox.run(&format!("{command} --check-all --json")).code(1);
    assert_eq!(ran.outcome(), "wrong: shared-race");
    assert!(ran.track()["reproduce"].as_str().unwrap().ends_with("--case large --precision f32 --check-all"));
}

#[test]
fn a_large_case_that_the_simulator_cannot_run_is_left_out_in_plain_words() {
    let sandbox =
        tree_but("kernel.cu", "if (t == 0)", "if (n > 10000) asm volatile(\"pmevent 1;\"); if (t == 0)");
    let track = sandbox.run(&format!("{CHECK} --json")).code(0).track();
    assert_eq!(track["cases"].as_array().unwrap().last().unwrap()["verdict"], "skipped");
    assert_snapshot!(track["notes"][0].as_str().unwrap());
    assert_eq!(sandbox.run(&format!("{CHECK} --case large --json")).code(3).outcome(), "skipped");
}

#[test]
fn one_launch_for_a_batch_must_cover_the_widest_image_and_the_tallest() {
    let sandbox = Sandbox::new();
    sandbox.run("init . sobel-batch").code(0);
    sandbox.copy("labs/sobel-batch/solution/01-plain", "sobel-batch");
    sandbox.write("sobel-batch/gpu.rs", EACH_WITH_THE_LARGEST_GRID);
    let ran = sandbox.run("check sobel-batch --track gpu --device sim --case crossed --json").code(1);
    assert_eq!(ran.track()["verdict"], "wrong");
}

const EACH_WITH_THE_LARGEST_GRID: &str = r#"use parlab_api::gpu::{Gpu, LaunchConfig, Result};

pub fn sobel_batch(gpu: &Gpu, input: &[u8], output: &mut [u8], sizes: &[[i32; 2]]) -> Result<()> {
    let (kernel, stream) = (gpu.load_function("sobel")?, gpu.default_stream());
    let [w, h] = sizes.iter().max_by_key(|size| size[0] * size[1]).unwrap().map(|side| side as u32);
    let grid = LaunchConfig { grid_dim: (w.div_ceil(32), h.div_ceil(8), 1), block_dim: (32, 8, 1), shared_mem_bytes: 0 };
    let mut start = 0;
    for &[width, height] in sizes {
        let end = start + (width * height) as usize;
        let (from, mut to) = (stream.clone_htod(&input[start..end])?, stream.alloc::<u8>(end - start)?);
        stream.launch_builder(&kernel).arg(&from).arg(&mut to).arg(width).arg(height).launch(grid)?;
        stream.memcpy_dtoh(&to, &mut output[start..end])?;
        start = end;
    }
    Ok(())
}
"#;
