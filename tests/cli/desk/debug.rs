//! `parlab debug`.

use assert_cmd::assert::OutputAssertExt;

use super::student;
use crate::support::{AssertExt, Sandbox, skip};

/// What `debugger` prints for `commands`, if it is installed.
fn session(sandbox: &Sandbox, flags: &str, debugger: &str, commands: &[&str]) -> Option<String> {
    if sandbox.program(debugger).arg("--version").output().is_err() {
        skip(&format!("{debugger} is not installed"));
        return None;
    }
    let (batch, each) = if debugger == "gdb" { ("-batch", "-ex") } else { ("-b", "-o") };
    let mut debug = sandbox.command(&format!("debug {flags} --debugger {debugger} -- {batch}"));
    Some(debug.args(commands.iter().flat_map(|command| [each, command])).assert().code(0).stdout_text())
}

#[track_caller]
fn assert_says(said: Option<String>, all: &[&str]) {
    said.inspect(|said| {
        all.iter().for_each(|words| assert!(said.contains(words), "no {words:?} in:\n{said}"))
    });
}

#[test]
fn a_panic_shows_its_callers_and_stops_the_debugger_on_the_students_line() {
    let sandbox = student("rust");
    sandbox.edit("sobel/window/border.rs", " - 1)", ")");
    let trace = sandbox.run("debug --case one-pixel --backtrace").code(0).stderr_text();
    let places = trace.lines().filter_map(|line| line.strip_prefix("  ")?.split(':').next());
    assert_eq!(
        places.collect::<Vec<_>>(),
        ["window/mod.rs", "edges.rs", "edges.rs", "cpu.rs", "cpu.rs"],
        "{trace}"
    );
    let said = session(&sandbox, "--case one-pixel", "gdb", &["print index"]);
    assert_says(said, &["12\t        i32::from(self.pixels[index])", "$1 = 1"]);
}

#[test]
fn c_stops_at_a_bad_index_and_otherwise_at_its_function_each_time_that_it_is_run() {
    let sandbox = student("c");
    assert!(sandbox.run("debug --track cpu").code(2).error().contains("every case passes"));
    let said =
        session(&sandbox, "--case primes", "gdb", &["continue", "run", "print width", "print output[0]"]);
    assert_says(said, &["at cpu.c:4", "$1 = 17", "$2 = 165"]);
    let said = session(&sandbox, "--case primes", "lldb", &["frame variable height"]);
    assert_says(said, &["#pragma omp parallel for", "height = 5"]);
    sandbox.edit("sobel/inc/pixel.h", "height - 1", "height");
    let said = session(&sandbox, "--track cpu", "gdb", &["print y"]);
    assert_says(said, &["case one-pixel", "10\t    return input[y * width + x];", "$1 = 1"]);
}

#[test]
fn a_kernels_thread_is_followed_with_its_values_under_either_compiler() {
    let sandbox = Sandbox::new();
    sandbox.run("init . reduce").code(0);
    sandbox.copy("tests/desk/unset_tile.cu", "reduce/kernel.cu");
    insta::assert_snapshot!(sandbox.run("debug").code(0).stdout_text());
    let idle = sandbox
        .command("debug --thread 7 --json")
        .env("PARLAB_CUDA_COMPILER", "clang")
        .assert()
        .code(0)
        .json();
    let steps = idle["path"]["steps"].as_array().unwrap();
    let lines: Vec<_> = steps.iter().map(|step| step["line"].as_u64().unwrap()).collect();
    assert!(lines.contains(&8) && !lines.contains(&10), "{lines:?}");
    assert!(steps.iter().any(|step| step["events"][0]["place"] == "i" && step["events"][0]["value"] == "7"));
    assert!(sandbox.run("debug --thread 256").code(2).error().contains("there is no thread 256 of block 0"));
    assert!(sandbox.run("debug --launch 2").code(2).error().contains("only 1 launch"));
}

#[test]
fn in_cuda_cpp_the_thread_at_fault_is_followed_and_the_host_can_be_debugged() {
    let sandbox = student("c");
    let said = session(&sandbox, "--host --case primes", "gdb", &["next", "print width", "continue"]);
    assert_says(said, &["cudaMalloc(&out", "$1 = 17", "exited normally"]);
    sandbox.edit("sobel/inc/pixel.h", "height - 1", "height");
    let followed = sandbox.run("debug --track gpu --case primes").code(0).stdout_text();
    assert_says(
        Some(followed),
        &["This is thread 4 of block 1", "outside the array, whose length is 85", "stores output[68]"],
    );
}
