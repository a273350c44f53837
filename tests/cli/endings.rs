//! Ctrl-C, a full disk and a lack of memory each end a command cleanly.

use std::fs;
use std::os::unix::process::ExitStatusExt;

use assert_cmd::assert::OutputAssertExt;
use rustix::process::{Pid, Signal};

use crate::support::{AssertExt, Background, Sandbox, wait_until};

#[test]
fn a_signal_leaves_no_file_no_process_and_no_verdict() {
    let sandbox = Sandbox::new();
    let started = sandbox.path("started");
    let endless = format!(
        "pub fn reduce(_: &[f32], _: &mut [f32]) {{
            std::fs::write({started:?}, std::process::id().to_string()).unwrap();
            loop {{ std::thread::park() }}
        }}"
    );
    sandbox.write("work/cpu.rs", endless);
    fs::create_dir(sandbox.path("tmp")).unwrap();
    for signal in [Signal::INT, Signal::TERM] {
        sandbox.write("started", "");
        // A test that is run in the background would pass on that it ignores Ctrl-C.
        let line = "exec env --default-signal=INT $PARLAB check reduce --dir work --track cpu";
        let mut check =
            Background::start(sandbox.program("sh").args(["-c", line]).env("TMPDIR", sandbox.path("tmp")));
        check.wait_until("the solution runs", |_| !sandbox.read("started").is_empty());
        assert_ne!(fs::read_dir(sandbox.path("tmp")).unwrap().count(), 0);
        rustix::process::kill_process(Pid::from_raw(check.id() as i32).unwrap(), signal).unwrap();

        let ended = check.finish().stdout("");
        assert_eq!(ended.get_output().status.signal(), Some(signal.as_raw()));
        assert_eq!(fs::read_dir(sandbox.path("tmp")).unwrap().count(), 0);
        let solution = format!("/proc/{}/exe", sandbox.read("started"));
        wait_until("the solution has ended", || fs::read_link(&solution).is_err());
    }
}

#[test]
fn output_that_is_lost_is_an_error_but_a_closed_pipe_is_none() {
    let sandbox = Sandbox::new();
    for call in ["list", "list --json", "completions bash", "--help"] {
        let full = sandbox.command(call).stdout(fs::File::create("/dev/full").unwrap()).assert().code(3);
        assert!(full.error().contains("cannot write to standard output"), "{call}");
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        sandbox.command(call).stdout(writer).assert().code(0);
    }
}

#[test]
fn an_input_that_is_too_large_is_refused_with_little_memory() {
    let sandbox = Sandbox::new();
    sandbox.write("claims.pgm", "P5 32768 32768 255\n");
    sandbox.write("large.pgm", [&b"P5 32768 32768 255\n"[..], &[0; 1 << 18]].concat());
    sandbox.write("many.txt", format!("1 0 0 0 0 0 0\n{}", "1\n".repeat(1 << 24)));
    for (call, code, cause) in [
        ("sobel claims.pgm", 2, "19 bytes cannot hold 32768 x 32768 pixels"),
        ("sobel large.pgm", 3, "cannot give another 1074 MB of memory"),
        ("fdtd large.pgm --steps 1", 2, "at most 2^28 in all"),
        ("nbody many.txt --steps 1 --dt 1", 2, "16,777,217 bodies, and the limit is 16,777,216"),
    ] {
        let line = format!("ulimit -v 500000; exec $PARLAB run {call} -o out");
        let error = sandbox.program("sh").args(["-c", &line]).assert().code(code).error();
        assert!(error.contains(cause), "{error}");
    }
}
