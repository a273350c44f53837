//! Student-style kernels: correct ones raise nothing and agree everywhere, and faulty ones are caught.

use parlab_cuda::*;

use crate::support::*;

const COUNT: i32 = 1024;
const SHAPE: LaunchShape = LaunchShape { grid: [4, 1, 1], block: [256, 1, 1], shared_bytes: 4096 };

/// Each kernel's name, with the (line, text) of its own lines and of the helpers above it.
fn kernels(text: &str) -> Vec<(&str, Vec<(u32, &str)>)> {
    let mut found = Vec::new();
    let mut name = None;
    let mut lines = Vec::new();
    for (number, line) in (1..).zip(text.lines()) {
        lines.push((number, line));
        name = name.or_else(|| line.strip_prefix("__global__ void ")?.split('(').next());
        if let Some(name) = name.take_if(|_| line == "}") {
            found.push((name, std::mem::take(&mut lines)));
        }
    }
    assert_eq!(found.len(), text.matches("__global__").count());
    found
}

/// The output, or why there is none, and the findings.
fn run(device: &mut dyn Device, module: ModuleId, name: &str) -> (Result<Vec<i32>>, Vec<Finding>) {
    let kernel = device.find_kernel(module, name).unwrap();
    let input = buffer_of(device, "input", 0..COUNT);
    let output = buffer_of(device, "output", (0..COUNT).map(|_| 0));
    let launched = device.launch(STREAM, kernel, &SHAPE, &[ints(input), ints(output), COUNT.into()]);
    let values = launched.map(|()| read(device, output, COUNT as usize));
    (values, device.take_trace().unwrap().findings)
}

fn correct_kernels_raise_nothing_and_agree(text: &str) {
    let mut devices = Vec::from_iter(card().map(|card| ("the card".to_owned(), card)));
    for toolchain in toolchains() {
        for mode in [SimulatorMode::Check, SimulatorMode::Profile] {
            devices.push((format!("{toolchain}, {mode:?}"), Simulated::open(toolchain, mode).unwrap()));
        }
    }
    let mut first_outputs = std::collections::HashMap::new();
    let mut problems = Vec::new();
    for (label, device) in &mut devices {
        let module =
            device.load(&Source::new("kernel.cu", text)).unwrap_or_else(|error| panic!("{label}: {error}"));
        for (name, _) in kernels(text) {
            let problem = match run(device.as_mut(), module, name) {
                (_, findings) if !findings.is_empty() => {
                    format!("line {:?}: {}", findings[0].line, findings[0].message)
                }
                (Err(error), _) => error.to_string(),
                (Ok(output), _) if output.iter().all(|&value| value == 0) => "wrote nothing".to_owned(),
                (Ok(output), _) if output != *first_outputs.entry(name).or_insert(output.clone()) => {
                    "differs from the first device".to_owned()
                }
                _ => continue,
            };
            problems.push(format!("{name} ({label}): {problem}"));
        }
    }
    assert!(problems.is_empty(), "\n{}", problems.join("\n"));
}

#[test]
fn correct_barriers_raise_nothing_and_agree() {
    correct_kernels_raise_nothing_and_agree(include_str!("../kernels/correct_barriers.cu"));
}

#[test]
fn correct_warp_code_raises_nothing_and_agrees() {
    correct_kernels_raise_nothing_and_agree(include_str!("../kernels/correct_warps.cu"));
}

#[test]
fn correct_use_of_the_language_raises_nothing_and_agrees() {
    correct_kernels_raise_nothing_and_agree(include_str!("../kernels/correct_language.cu"));
}

#[test]
fn idioms_that_look_like_faults_raise_nothing_and_agree() {
    correct_kernels_raise_nothing_and_agree(include_str!("../kernels/correct_idioms.cu"));
}

#[test]
fn correct_flags_and_fences_raise_nothing_and_agree() {
    correct_kernels_raise_nothing_and_agree(include_str!("../kernels/correct_flags.cu"));
}

#[test]
fn every_fault_is_found_on_a_marked_line() {
    faults_are_found_on_marked_lines(include_str!("../kernels/faulty.cu"));
}

#[test]
fn every_misuse_of_volatile_a_fence_or_a_scope_is_found_on_a_marked_line() {
    faults_are_found_on_marked_lines(include_str!("../kernels/faulty_flags.cu"));
}

fn faults_are_found_on_marked_lines(text: &str) {
    let mut problems = Vec::new();
    for toolchain in toolchains() {
        let mut device = Simulated::open_within(toolchain, SimulatorMode::Check, SMALL_BUDGET).unwrap();
        let module = device.load(&Source::new("kernel.cu", text)).unwrap_or_else(|error| panic!("{error}"));
        for (name, lines) in kernels(text) {
            let (output, findings) = run(device.as_mut(), module, name);
            let marked = |finding: &Finding| {
                let marks = lines.iter().filter(|(number, _)| Some(*number) == finding.line);
                marks
                    .filter_map(|(_, line)| line.split_once("// finds"))
                    .any(|(_, kinds)| kinds.contains(finding.kind.name()))
            };
            if !findings.first().is_some_and(marked) {
                let found: Vec<_> = findings.iter().map(|finding| (finding.kind, finding.line)).collect();
                problems.push(format!("{name} ({toolchain}): found {found:?}, {:?}", output.err()));
            }
        }
    }
    assert!(problems.is_empty(), "\n{}", problems.join("\n"));
}
