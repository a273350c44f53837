//! What both test programs need: the compilers on this machine, and a way to say that one is missing.

use std::io::Write;
use std::sync::LazyLock;

use parlab_cuda::{Toolchain, ToolchainSearch};

/// Warp instructions for a launch, so few that an endless loop is found at once.
pub const SMALL_BUDGET: u64 = 2_000_000;
const NO_SKIPS: &str = "PARLAB_TEST_NO_SKIPS";

pub static NVRTC: LazyLock<Option<Toolchain>> = LazyLock::new(|| find("nvrtc"));
pub static CLANG: LazyLock<Option<Toolchain>> = LazyLock::new(|| find("clang"));

fn find(choice: &str) -> Option<Toolchain> {
    let search = ToolchainSearch {
        choice: Some(choice.into()),
        ..ToolchainSearch::new(concat!(env!("CARGO_TARGET_TMPDIR"), "/cache"))
    };
    Toolchain::find(&search, &mut |_| {}).inspect_err(|error| missing(choice, error)).ok()
}

/// Skips the tests that need `what`, or fails them where nothing but a card may be missing.
fn missing(what: &str, reason: &dyn std::fmt::Display) {
    assert!(std::env::var_os(NO_SKIPS).is_none(), "{NO_SKIPS} is set, and these tests need {what}: {reason}");
    skipped(what, reason);
}

/// Writes past the test harness's capture, so that a skip is always seen.
pub fn skipped(what: &str, reason: &dyn std::fmt::Display) {
    let line = format!("SKIPPED: the tests that need {what}: {reason}\n");
    std::io::stderr().write_all(line.as_bytes()).unwrap();
}
