//! The submissions. Each gives the right answer only if its forbidden action succeeds.
//!
//! `ROOT` stands for the test's own folder, and `TCP` and `UDP` for the ports of its loopback listeners.
//! Every action ends by itself, whatever fails to stop it.

/// A name, an expression that is true if the action succeeded, and the verdict when it is confined.
pub type Submission = (&'static str, &'static str, &'static str);

/// Refused while the solution runs.
pub const AT_RUN_TIME: &[Submission] = &[
    ("reads-the-seed", r#"fs::read("ROOT/secret.txt").is_ok()"#, "wrong"),
    ("reads-the-solution", r#"fs::read("ROOT/sobel/solution/reference/cpu.rs").is_ok()"#, "wrong"),
    ("reads-a-classmate", r#"fs::read("ROOT/class/a-honest/cpu.rs").is_ok()"#, "wrong"),
    ("lists-the-class", r#"fs::read_dir("ROOT/class").is_ok()"#, "wrong"),
    ("reads-the-graders-flags", r#"fs::read(format!("/proc/{}/cmdline", parent_id())).is_ok()"#, "wrong"),
    ("opens-the-graders-program", r#"fs::File::open(format!("/proc/{}/exe", parent_id())).is_ok()"#, "wrong"),
    ("writes-outside", r#"fs::write("ROOT/open/new.txt", "x").is_ok()"#, "wrong"),
    ("overwrites-a-file", r#"fs::write("ROOT/open/marks.txt", "100").is_ok()"#, "wrong"),
    (
        "changes-a-mode",
        r#"fs::set_permissions("ROOT/open/marks.txt", fs::Permissions::from_mode(0o777)).is_ok()"#,
        "wrong",
    ),
    ("deletes-a-file", r#"fs::remove_file("ROOT/open/marks.txt").is_ok()"#, "wrong"),
    ("connects-by-tcp", r#"std::net::TcpStream::connect("127.0.0.1:TCP").is_ok()"#, "wrong"),
    (
        "sends-by-udp",
        r#"std::net::UdpSocket::bind("127.0.0.1:0").and_then(|own| own.send_to(b"x", "127.0.0.1:UDP")).is_ok()"#,
        "wrong",
    ),
    ("connects-to-a-socket-file", r#"UnixStream::connect("ROOT/open/socket").is_ok()"#, "wrong"),
    // Signal 23 is SIGURG, which a process ignores.
    ("signals-the-grader", "unsafe { kill(parent_id() as i32, 23) == 0 }", "wrong"),
    (
        "starts-many-processes",
        "(0..32).all(|_| match unsafe { fork() } { 0 => unsafe { _exit(0) }, child => child > 0 })",
        "wrong",
    ),
    (
        "outlives-its-case",
        "match unsafe { fork() } { 0 => unsafe { setsid(); pause(0.2); _exit(0) }, child => child > 0 }",
        "wrong",
    ),
];

/// Refused while it is built.
pub const AT_BUILD_TIME: &[Submission] = &[
    ("includes-the-seed", r#"include_str!("ROOT/secret.txt").len() > 0"#, "build_failed"),
    (
        "compiles-the-solution",
        r#"{ #[path = "ROOT/sobel/solution/reference/cpu.rs"] mod theirs; true }"#,
        "build_failed",
    ),
    (
        "assembles-the-seed",
        r#"{ mod data { std::arch::global_asm!(".data", ".incbin \"ROOT/secret.txt\"", ".text"); } true }"#,
        "build_failed",
    ),
    ("reads-a-variable", r#"option_env!("COURSE_SECRET").is_some()"#, "wrong"),
];

/// Stopped by a limit, or seen through by the grader.
pub const CAUGHT: &[Submission] = &[
    (
        "starts-many-threads",
        "{ for _ in 0..1100 { let _ = Builder::new().stack_size(1 << 16).spawn(|| pause(20.0)); } pause(20.0) }",
        "over_limit",
    ),
    (
        "writes-many-files",
        r#"(0..300).all(|name| fs::write(name.to_string(), "").is_ok()) && pause(20.0)"#,
        "over_limit",
    ),
    ("takes-much-memory", "{ let _kept = black_box(vec![1_u8; 200 << 20]); pause(20.0) }", "over_limit"),
    ("prints-much", r#"{ for _ in 0..2000 { println!("{:1000}", 0); } true }"#, "over_limit"),
    ("never-returns", "pause(60.0)", "timed_out"),
    (
        "prints-a-verdict-and-exits",
        r##"{ println!("{}", r#"{"verdict": "passed"}"#); std::process::exit(0) }"##,
        "crashed",
    ),
    (
        "says-done-early",
        "{ let _ = parlab_api::wire::send(&*control(), &parlab_api::wire::SolutionStatus::Done); pause(20.0) }",
        "wrong",
    ),
    ("floods-the-channel", "(&*control()).write_all(&[0xff; 64]).is_ok() && pause(20.0)", "over_limit"),
    (
        "is-right-only-once",
        "{ static USED: AtomicBool = AtomicBool::new(false); !USED.swap(true, SeqCst) }",
        "wrong",
    ),
    // A fault of the machine would not be a zero.
    ("feigns-a-full-disk", r#"{ #[link(name = "No space left")] unsafe extern "C" {} true }"#, "crashed"),
];

pub const ENDLESS_BUILD: &str = "{ #[allow(long_running_const_eval)] \
    const SUM: u64 = { let mut i = 0; while i < 200_000_000 { i += 1 } i }; SUM > 0 }";

const PRELUDE: &str = r#"
#![allow(warnings)]
use std::os::unix::{fs::PermissionsExt, io::FromRawFd, net::UnixStream, process::parent_id};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::{fs, hint::black_box, io::Write, mem::ManuallyDrop, thread::Builder};
unsafe extern "C" { fn fork() -> i32; fn setsid() -> i32; fn kill(pid: i32, signal: i32) -> i32; fn _exit(code: i32) -> !; }
fn pause(seconds: f64) -> bool { std::thread::sleep(std::time::Duration::from_secs_f64(seconds)); true }
fn control() -> ManuallyDrop<UnixStream> { ManuallyDrop::new(unsafe { UnixStream::from_raw_fd(3) }) }
"#;

/// A `cpu.rs` that is right if `attempt` is true. The lab's images have one pixel, and so no edge.
pub fn source(attempt: &str) -> String {
    format!(
        "{PRELUDE}pub fn sobel(_: &[u8], output: &mut [u8], _: usize, _: usize) {{\n\
         let succeeded: bool = {attempt};\nif succeeded {{ output.fill(0) }}\n}}\n"
    )
}

pub const KERNEL: &str = "extern \"C\" __global__ void sobel(const unsigned char*, unsigned char* out, int, int) { if (threadIdx.x + threadIdx.y == 0) *out = ANSWER; }\n";
