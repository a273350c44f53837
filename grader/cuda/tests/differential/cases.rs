//! Small kernels whose outputs and counters were read on an H100 with Nsight Compute, and five faulty ones.
//!
//! In `cases/expected.json`, `compute_sanitizer` records which of that program's tools caught a fault with their
//! default flags, or `null` if it was not run.

use parlab_cuda::*;
use serde_json::Value;
use sha2::{Digest, Sha256};

use crate::support::{CLANG, LaunchResult, N, NVRTC, TestLaunch, run};

fn expected(prefix: &str) -> Vec<(String, Value)> {
    let all: serde_json::Map<String, Value> =
        serde_json::from_str(include_str!("cases/expected.json")).unwrap();
    let chosen: Vec<_> = all.into_iter().filter(|(name, _)| name.starts_with(prefix)).collect();
    assert!(chosen.len() >= 5);
    chosen
}

fn run_case(toolchain: &Toolchain, mode: SimulatorMode, name: &str) -> LaunchResult {
    let path = format!("{}/tests/differential/cases/{name}.cu", env!("CARGO_MANIFEST_DIR"));
    let mut device = Simulated::open(toolchain, mode).unwrap();
    let module = device.load(&Source::new("case.cu", std::fs::read_to_string(path).unwrap())).unwrap();
    let input: Vec<u8> = (0..N as i32).flat_map(i32::to_le_bytes).collect();
    let job = TestLaunch {
        kernel: "k",
        shape: LaunchShape::linear(16, 256),
        element: ScalarType::I32,
        input: &input,
        output_elements: N,
    };
    run(&mut *device, module, &job)
}

fn assert_output(ran: &LaunchResult, name: &str, answer: &Value) {
    assert_eq!(ran.complaint(), None, "{name}");
    assert_eq!(format!("{:x}", Sha256::digest(&ran.output)), answer["out_sha256"], "{name}");
}

#[test]
fn correct_cases_give_the_cards_output_and_no_finding() {
    for toolchain in NVRTC.iter().chain(&*CLANG) {
        for (name, answer) in expected("ok_") {
            assert_output(&run_case(toolchain, SimulatorMode::Check, &name), &name, &answer);
        }
    }
}

#[test]
fn correct_cases_give_the_cards_counters() {
    let Some(toolchain) = &*NVRTC else { return };
    for (name, answer) in expected("ok_") {
        let ran = run_case(toolchain, SimulatorMode::Profile, &name);
        assert_output(&ran, &name, &answer);
        let totals = serde_json::to_value(ran.trace.profiles[0].totals).unwrap();
        for (counter, count) in answer["totals"].as_object().unwrap() {
            assert_eq!(&totals[counter], count, "{name}: {counter}");
        }
    }
}

#[test]
fn faulty_cases_are_caught_on_a_marked_line_and_nowhere_else() {
    for toolchain in NVRTC.iter().chain(&*CLANG) {
        for (name, answer) in expected("bad_") {
            let findings = run_case(toolchain, SimulatorMode::Check, &name).trace.findings;
            let marked =
                |finding: &Finding| answer["fault_lines"].as_array().unwrap().contains(&finding.line.into());
            assert!(
                !findings.is_empty() && findings.iter().all(marked),
                "{name}, {toolchain}: {findings:#?}"
            );
        }
    }
}
