//! Faulty kernels: each must be caught, on the right line and buffer, in words that stay as they are.

use parlab_cuda::*;

use crate::support::{self, CLANG, NVRTC, SMALL_BUDGET, TestKernel, test_kernels};

const FAULTS: &str = include_str!("kernels/faults.cu");

/// Whether the finding's line is marked for it, in its kernel or in the function that `from` names.
fn is_marked(entry: &TestKernel, finding: &Finding) -> bool {
    let lines: Vec<_> = FAULTS.lines().collect();
    let Some(line) = finding.line.map(|line| line as usize) else { return false };
    let in_place = match entry.setting("from") {
        Some(function) => lines[line - 2].contains(&format!(" {function}(")),
        None => entry.lines.contains(&line),
    };
    let mark: Vec<_> =
        lines[line - 1].split_once("// finds: ").map_or(vec![], |(_, mark)| mark.split(' ').collect());
    in_place
        && mark.first() == Some(&finding.kind.name())
        && mark.get(1).is_none_or(|&name| finding.buffer.as_deref() == Some(name))
}

/// Checks every kernel's findings, and returns the first of each as text.
fn first_findings(toolchain: &Toolchain) -> String {
    let mut wrong = Vec::new();
    let mut text = String::new();
    let mut device = Simulated::open_within(toolchain, SimulatorMode::Check, SMALL_BUDGET).unwrap();
    let module = support::load(&mut *device, "faults.cu", FAULTS);
    for entry in test_kernels(FAULTS) {
        let findings = entry.run(&mut *device, module).trace.findings;
        match findings.first() {
            Some(first) if findings.iter().all(|finding| is_marked(&entry, finding)) => {
                text += &format!("{}, line {}:\n  {}\n", entry.name, first.line.unwrap(), first.message);
            }
            _ => wrong.push(format!("{}: {findings:?}", entry.name)),
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    text
}

#[test]
fn each_fault_is_found_on_its_line_and_explained() {
    let Some(toolchain) = &*NVRTC else { return };
    insta::assert_snapshot!(first_findings(toolchain));
}

#[test]
fn each_fault_is_found_on_its_line_in_clangs_code() {
    let Some(toolchain) = &*CLANG else { return };
    first_findings(toolchain);
}
