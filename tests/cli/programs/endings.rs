//! A build error, an endless kernel, a crash and Ctrl-C each get a plain message, and leave nothing behind.
#![cfg(target_os = "linux")]

use std::fs;
use std::process::{Command, Stdio};

use assert_cmd::assert::{Assert, OutputAssertExt};
use insta::assert_snapshot;
use rustix::process::{Pid, Signal};

use super::said;
use crate::support::{Sandbox, wait_until};

const PROGRAM: &str = r#"#include <cstdio>
#include <cstdlib>
__global__ void forever(volatile int* x) {
  while (*x == 0) {}
}
__global__ void vast(int* x) { x[blockIdx.x % 2] = 0; }
int main(int, char** words) {
  int* x;
  cudaMallocManaged(&x, 8);
  fclose(fopen("started", "w"));
  if (*words[1] == 'e') forever<<<1, 1>>>(x);
  if (*words[1] == 'v') vast<<<dim3(1 << 30, 1000), 1>>>(x);
  if (*words[1] == 'c') abort();
}
"#;

/// Runs commands with a temporary folder of their own, by which their processes are known too.
struct Watched(Sandbox);

impl Watched {
    fn new(source: &str) -> Self {
        let sandbox = Sandbox::new();
        sandbox.write("a.cu", source);
        fs::create_dir(sandbox.path("tmp")).unwrap();
        Self(sandbox)
    }

    fn command(&self, line: &str) -> Command {
        let mut command = self.0.program("sh");
        // A test that is run in the background would pass on that it ignores Ctrl-C.
        command
            .args(["-c", &format!("exec env --default-signal=INT {line}")])
            .env("TMPDIR", self.0.path("tmp"));
        command
    }

    fn processes(&self) -> Vec<String> {
        let mark = format!("TMPDIR={}", self.0.path("tmp").display());
        let folders = fs::read_dir("/proc").unwrap().flatten().map(|entry| entry.path());
        let own = folders.filter(|folder| {
            fs::read(folder.join("environ"))
                .is_ok_and(|bytes| String::from_utf8_lossy(&bytes).contains(&mark))
        });
        own.filter_map(|folder| fs::read_to_string(folder.join("comm")).ok()).collect()
    }

    /// What was said, once it is clear that nothing is left.
    fn after(&self, ran: &Assert) -> String {
        wait_until("every process has ended", || self.processes().is_empty());
        assert_eq!(fs::read_dir(self.0.path("tmp")).unwrap().count(), 0);
        said(ran)
    }

    fn interrupt(&self, line: &str, is_ready: impl Fn() -> bool) -> Assert {
        let _ = fs::remove_file(self.0.path("started"));
        let child = self.command(line).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        wait_until("it is under way", is_ready);
        rustix::process::kill_process(Pid::from_child(&child), Signal::INT).unwrap();
        Assert::new(child.wait_with_output().unwrap())
    }
}

#[test]
fn a_build_error_is_the_compilers_own_and_an_interrupted_build_stops() {
    let watched = Watched::new("#include <cublas_v2.h>\nint main() {}\n");
    let failed = watched.command("$PARLAB cuda exec a.cu").assert().code(1);
    let mut told = watched.after(&failed);
    watched.0.write("a.cu", "__global__ void k() {\n  undeclared = 1;\n}\n").write("a.out", "older");
    told += &watched.after(&watched.command("$PARLAB nvcc a.cu").assert().code(1));
    assert_eq!(watched.0.read("a.out"), "older");

    watched.0.script("slow/g++", "touch started; exec sleep 600");
    let stopped =
        watched.interrupt("$PARLAB nvcc -ccbin slow/g++ a.cu", || watched.0.path("started").exists());
    told += &watched.after(&stopped.code(130));
    assert_snapshot!(told);
}

#[test]
fn an_endless_kernel_a_crash_and_an_interrupt_end_the_program_either_way() {
    let watched = Watched::new(PROGRAM);
    watched.command("$PARLAB nvcc a.cu").assert().code(0);
    let mut told = String::new();
    for program in ["$PARLAB cuda exec a.out --", "./a.out"] {
        let endless = watched.command(&format!("{program} endless")).assert().code(1);
        let crashed = watched.command(&format!("{program} crash")).assert().failure();
        told += &format!("=== {program}{}{}", watched.after(&endless), watched.after(&crashed));
        let stopped =
            watched.interrupt(&format!("{program} vast"), || watched.0.path("started").exists()).failure();
        let message = watched.after(&stopped);
        assert!(
            program == "./a.out" || message.contains("interrupted: the program was stopped"),
            "{message}"
        );
    }
    let late = watched.command("$PARLAB cuda exec a.out --time-limit 1 -- vast").assert().code(1);
    assert!(
        watched.after(&late).contains("timed out: after the 1s of `--time-limit`, the program was stopped")
    );
    assert_snapshot!(told);
}
