//! Whole CUDA programs: `parlab cuda exec` and `parlab nvcc`.

mod endings;
mod exec;
mod nvcc;
mod replay;

use crate::support::{AssertExt, Sandbox, skip};

/// Whether a clang that compiles CUDA is here. If not, the test says that it is skipped.
fn has_clang() -> bool {
    let output =
        Sandbox::new().command("nvcc --version").env("PARLAB_CUDA_COMPILER", "clang").output().unwrap();
    let is_missing = assert_cmd::assert::Assert::new(output).stderr_text().contains("no clang was found");
    if is_missing {
        skip("there is no clang");
    }
    !is_missing
}

/// The compilers that are here, as `PARLAB_CUDA_COMPILER` names them.
fn compilers() -> Vec<&'static str> {
    let nvcc = cfg!(target_os = "linux").then_some("nvcc");
    nvcc.into_iter().chain(has_clang().then_some("clang")).collect()
}

/// Standard error, without what is said while a compiler is fetched.
fn said(ran: &impl AssertExt) -> String {
    let is_kept =
        |line: &&str| !line.starts_with("Fetching NVIDIA") && !line.starts_with("Waiting for another");
    ran.stderr_text().lines().filter(is_kept).flat_map(|line| [line, "\n"]).collect()
}
