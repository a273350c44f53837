//! A solution that gives no answer gets its own verdict and a plain sentence, and the next track still runs.

use assert_cmd::assert::OutputAssertExt;

use crate::support::{AssertExt, Sandbox, edited};

const BODY: &str = "    output.par_chunks_mut(width)";
const BLOCK: &str = "block_dim: (32, rows, 1)";

fn sobel_that_begins(code: &str) -> Sandbox {
    Sandbox::plain_but("sobel", "cpu.rs", BODY, &format!("    {code}\n{BODY}"))
}

#[track_caller]
fn shown(sandbox: &Sandbox, track: &str) -> String {
    sandbox.run(&format!("check --track {track}")).code(1).stdout_text()
}

#[test]
fn a_build_error_points_at_the_students_line() {
    insta::assert_snapshot!("rust_error", shown(&sobel_that_begins("let rows: u8 = height;"), "cpu"));
    let sandbox = Sandbox::plain_but("sobel", "kernel.cu", "max(x - 1, 0)", "max(xx - 1, 0)");
    insta::assert_snapshot!("kernel_error", shown(&sandbox, "gpu"));
}

#[test]
fn a_changed_signature_is_explained_without_the_harness() {
    insta::assert_snapshot!(shown(
        &Sandbox::plain_but("sobel", "cpu.rs", "pub fn sobel", "pub fn filter"),
        "cpu"
    ));
}

#[test]
fn a_panic_names_its_line_and_the_next_track_still_runs() {
    let sandbox = sobel_that_begins("println!(\"{width} wide\"); assert!(input[width * height] > 0);");
    insta::assert_snapshot!(sandbox.run("check --case primes").code(1).stdout_text());
}

#[test]
fn each_way_of_not_returning_has_its_verdict() {
    // One program, which fails in another way at each case's width.
    let sandbox = sobel_that_begins(
        "fn deep(n: u64) -> u64 { std::hint::black_box(deep(std::hint::black_box([n + 1; 64])[0])) + 1 }
        match width {
            1 => std::process::abort(),
            2 => { println!(\"passed, 0.001 s\"); std::process::exit(0) }
            3 => loop { println!(\"again\") },
            7 => loop {},
            17 => drop(deep(0)),
            33 => loop { std::mem::forget(std::hint::black_box(vec![1u8; 1 << 24])) },
            64 => unsafe { std::ptr::write_volatile(8 as *mut u8, 1) },
            _ => {}
        }",
    );
    sandbox.copy("labs/sobel", "course/sobel").edit(
        "course/sobel/lab.toml",
        "memory_mb = 1024",
        "memory_mb = 64",
    );
    let lab = sandbox.read("course/sobel/lab.toml");
    let told =
        ["one-pixel", "two-by-two", "three-by-three", "one-row", "primes", "past-a-block", "whole-blocks"]
            .map(|case| {
                // Only the endless loop is to meet the limit on time.
                let limit = if case == "one-row" { "case_seconds = 3" } else { "case_seconds = 900" };
                sandbox.write("course/sobel/lab.toml", edited(&lab, "case_seconds = 5", limit));
                let ran =
                    sandbox.run(&format!("check course/sobel --track cpu --case {case} --json")).code(1);
                assert!(ran.stdout_text().len() < 20_000, "the output is capped");
                format!("{}\n    {}", ran.outcome(), ran.track()["message"].as_str().unwrap())
            });
    insta::assert_snapshot!(told.join("\n"));
}

#[test]
fn a_thread_that_works_on_after_the_function_has_returned_earns_nothing() {
    // The delay is the misbehaviour itself. Nothing waits for it: the grader stops the process when the call returns.
    let sandbox = sobel_that_begins(
        "let (from, to) = (input.as_ptr() as usize, output.as_mut_ptr() as usize);
        std::thread::spawn(move || unsafe {
            std::thread::sleep(std::time::Duration::from_secs(3));
            let len = width * height;
            late(std::slice::from_raw_parts(from as _, len), std::slice::from_raw_parts_mut(to as _, len), width, height)
        });
    }
    fn late(input: &[u8], output: &mut [u8], width: usize, height: usize) {",
    );
    assert_eq!(sandbox.run("check --track cpu --case camera --json").code(1).track()["verdict"], "wrong");
}

#[test]
fn a_refused_launch_names_the_limit_and_a_size_that_works() {
    let sandbox = Sandbox::plain_but("sobel", "gpu.rs", BLOCK, "block_dim: (64, 32, 1)");
    insta::assert_snapshot!("too_many_threads", shown(&sandbox, "gpu"));
    let sandbox =
        Sandbox::plain_but("sobel", "gpu.rs", "shared_mem_bytes: 0", "shared_mem_bytes: 256 * 1024");
    insta::assert_snapshot!("too_much_shared_memory", shown(&sandbox, "gpu"));
}

#[test]
fn a_misspelt_kernel_is_named() {
    insta::assert_snapshot!(shown(
        &Sandbox::plain_but("sobel", "kernel.cu", "void sobel", "void sobel_kernel"),
        "gpu"
    ));
}

#[test]
fn a_wild_write_is_explained_and_leaves_the_next_lab_alone() {
    let sandbox = Sandbox::plain_but("nbody", "kernel.cu", "velocity[3 * i] +=", "velocity[3 * i + 5000] =");
    sandbox.run("init . sobel").code(0);
    sandbox.copy("labs/sobel/solution/01-plain", "sobel");
    insta::assert_snapshot!(sandbox.run("check nbody sobel --track gpu").code(1).stdout_text());
}

#[test]
fn a_missing_file_is_named() {
    let sandbox = Sandbox::student();
    std::fs::remove_file(sandbox.path("sobel/kernel.cu")).unwrap();
    let ran = sandbox.run("check sobel --track gpu --json").code(1);
    assert_eq!(
        (ran.outcome(), &ran.track()["message"]),
        ("missing".into(), &"There is no sobel/kernel.cu.".into())
    );
}

#[test]
fn a_card_that_is_asked_for_and_absent_is_a_skip_with_exit_code_3() {
    let ran = Sandbox::new().run("check sobel --solution plain --track gpu --device cuda --json").code(3);
    assert_eq!(ran.outcome(), "skipped");
    assert_ne!(ran.track()["message"], "");
}

#[test]
fn a_machine_without_rust_is_at_fault_and_the_student_gets_no_zero() {
    let sandbox = Sandbox::new();
    let arguments = "grade sobel --solution plain --track cpu --seed 1 --json";
    let ran = sandbox.command(arguments).env("RUSTC", sandbox.path("absent")).assert().code(3);
    assert_eq!((ran.outcome(), &ran.track()["score"]["withheld"]), ("machine_fault".into(), &50.0.into()));
}
