//! `parlab setup`, with a stand-in for pip that hands out the compiler that the other tests use.

use std::path::Path;
use std::process::Command;

use assert_cmd::assert::{Assert, OutputAssertExt};

use crate::support::{AssertExt, Background, Sandbox, skip, wait_until};

/// A machine with an empty cache, on whose `PATH` there is only what a test installs.
struct Machine(Sandbox);

impl Machine {
    /// `None` where a toolkit is installed or NVRTC does not exist, so that nothing would be fetched.
    fn new() -> Option<Self> {
        let machine = Self(Sandbox::new());
        let fetches = cfg!(target_os = "linux") && machine.setup("--offline").try_code(3).is_ok();
        if !fetches {
            skip("this machine has no need to fetch NVRTC");
        }
        fetches.then_some(machine)
    }

    /// Installs a program that logs its arguments and then runs `script`.
    fn install(&self, name: &str, script: &str) {
        let log = self.0.path("calls.log");
        let logging = format!("PATH=/usr/bin:/bin\necho {name} \"$@\" >> {log:?}");
        self.0.script(&format!("bin/{name}"), &format!("{logging}\n{script}"));
    }

    fn command(&self, flags: &str) -> Command {
        let mut command = self.0.command(&format!("setup --cuda-only {flags}"));
        command.env_clear().env("HOME", self.0.path("")).env("PATH", self.0.path("bin"));
        command.env("PARLAB_CACHE", self.0.path("cache"));
        command
    }

    fn setup(&self, flags: &str) -> Assert {
        self.command(flags).assert()
    }

    fn calls(&self) -> Vec<String> {
        self.0.read("calls.log").lines().map(str::to_owned).collect()
    }
}

/// A script that "installs" the real compiler by linking to it.
fn link_real_compiler() -> String {
    let found = Sandbox::new().run("setup --cuda-only --json").code(0).json();
    let folder = Path::new(found["path"].as_str().unwrap()).parent().unwrap();
    format!("mkdir -p nvidia/cu13/lib && ln -s {folder:?}/libnvrtc* nvidia/cu13/lib")
}

#[test]
fn the_pinned_package_is_announced_and_fetched_once_however_many_need_it() {
    let Some(machine) = Machine::new() else { return };
    // The first run's fetch lasts until the other two are waiting for it.
    let hold = machine.0.write("hold", "").path("hold");
    machine
        .install("python3", &format!("while [ -e {hold:?} ]; do sleep 0.01; done; {}", link_real_compiler()));
    let mut runs = [(); 3].map(|()| Background::start(&mut machine.command("")));
    runs[0].wait_until("a fetch begins", |_| machine.0.path("calls.log").exists());
    wait_until("the other two wait or fetch", || {
        let waiting = runs.iter().filter(|run| run.stderr_text().contains("Waiting for another parlab"));
        waiting.count() + machine.calls().len() >= 3
    });
    std::fs::remove_file(hold).unwrap();
    let said = runs.map(|run| run.finish().success().stderr_text()).concat();
    assert_eq!(said.matches("the Python package nvidia-cuda-nvrtc 13.0.88").count(), 1, "{said}");
    assert!(machine.setup("--offline").code(0).stdout_text().contains("The CUDA compiler is NVRTC 13.0"));
    assert!(
        matches!(&machine.calls()[..], [only] if only.ends_with("--target . nvidia-cuda-nvrtc==13.0.88"))
    );
}

#[test]
fn offline_nothing_is_fetched() {
    let Some(machine) = Machine::new() else { return };
    machine.install("python3", "exit 1");
    assert!(machine.setup("--offline").code(3).error().contains("run `parlab setup` once with a network"));
    machine.command("").env("PARLAB_OFFLINE", "1").assert().code(3);
    assert!(!machine.0.path("calls.log").exists());
}

#[test]
fn a_failed_fetch_says_why_and_leaves_nothing_that_passes_for_a_compiler() {
    let Some(machine) = Machine::new() else { return };
    assert!(machine.setup("").code(3).error().contains("pip or uv, and neither is installed"));
    machine.install(
        "python3",
        &format!("{}; echo 'ERROR: the connection broke' >&2; exit 1", link_real_compiler()),
    );
    assert!(machine.setup("").code(3).error().contains("failed (ERROR: the connection broke)"));
    machine.setup("--offline").code(3);
}

#[test]
fn uv_is_used_where_python_has_no_pip() {
    let Some(machine) = Machine::new() else { return };
    machine.install("python3", "echo 'python3: No module named pip' >&2; exit 1");
    machine.install("uv", &link_real_compiler());
    machine.setup("").code(0);
    assert!(machine.calls()[1].starts_with("uv pip install"));
}

#[test]
fn a_damaged_compiler_is_named_and_can_be_fetched_again() {
    let Some(machine) = Machine::new() else { return };
    for name in ["libnvrtc.so.13", "libnvrtc-builtins.so.13.0"] {
        machine.0.write(&format!("cache/nvrtc/13.0.88/nvidia/cu13/lib/{name}"), "cut short");
    }
    machine.install("python3", &link_real_compiler());
    assert!(machine.setup("").code(3).error().contains("`parlab setup --refetch`"));
    machine.setup("--refetch").code(0);
}

#[test]
fn a_chosen_compiler_that_is_not_there_is_not_replaced_silently() {
    let ran = Sandbox::new().command("setup --cuda-only").env("PARLAB_CUDA_COMPILER", "/no/such").assert();
    assert!(ran.code(3).error().contains("PARLAB_CUDA_COMPILER is \"/no/such\""));
}

#[test]
fn after_setup_a_lab_is_checked_offline() {
    let sandbox = Sandbox::new();
    assert!(sandbox.run("setup").code(0).stdout_text().contains("Nothing more needs a network"));
    sandbox.run("check sobel --solution 01-plain --track gpu --offline").code(0);
}
