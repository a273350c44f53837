//! `parlab package`: each package is unpacked into its platform's layout, and run as that platform runs it.
#![cfg(all(target_os = "linux", target_arch = "x86_64"))]

mod autolab;
mod container;
mod gradescope;
mod prairielearn;
mod unjudged;

use serde_json::Value;

use crate::support::{AssertExt, Sandbox, edited, shipped};

const LAB: &str = r#"
format = 1
kind = "sobel"
title = "Small edges"
tolerance = { abs = 0 }
limits = { case_seconds = 900 }
tracks.cpu = { files = ["cpu.rs"], points = { correct = 30 } }
tracks.gpu = { files = ["gpu.rs", "kernel.cu"], points = { correct = 20 } }
case = [{ name = "primes", input = { width = 17, height = 5 } }]
"#;

const COURSE: &str = r#"
format = 1
seed = 81726354
due = 2030-01-31T23:59:00-05:00
late = { percent_per_day = 10 }
hidden = [{ name = "secret", input = { width = 77, height = 3 } }]
"#;

/// A statement that never ends, and leaves the processor to others.
const HANG: &str = "while width > 0 { std::thread::park() }";

/// A sandbox with a small lab in `sobel`, and `course.toml`. `small-binary` is quick to pack, and cannot be run.
fn course() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("sobel/lab.toml", LAB).write("course.toml", COURSE).copy("labs/sobel/stub", "sobel/stub");
    sandbox.copy("labs/sobel/solution/01-plain", "sobel/solution/reference");
    sandbox.write("small-binary", b"\x7fELF\x02\x01\x01\0\0\0\0\0\0\0\0\0\x03\0\x3e\0");
    sandbox
}

fn right(file: &str) -> String {
    shipped(&format!("labs/sobel/solution/01-plain/{file}"))
}

/// The right `cpu.rs`, with `statement` first.
fn right_after(statement: &str) -> String {
    edited(
        &right("cpu.rs"),
        "    output.par_chunks_mut",
        &format!("    {statement}\n    output.par_chunks_mut"),
    )
}

/// The zip that `parlab submit` makes of right work on both tracks.
fn submitted_zip(sandbox: &Sandbox) -> Vec<u8> {
    sandbox.copy("labs/sobel/stub", "mine/sobel").copy("labs/sobel/solution/01-plain", "mine/sobel");
    sandbox.run("submit ./sobel --dir mine --correctness-only --out mine.zip").code(0);
    std::fs::read(sandbox.path("mine.zip")).unwrap()
}

fn read_json(sandbox: &Sandbox, path: &str) -> Value {
    serde_json::from_str(&sandbox.read(path)).unwrap()
}

#[test]
fn a_package_holds_the_variant_that_a_mistake_is_an_edit_of() {
    let sandbox = Sandbox::new();
    let edit = "format = 1\nfrom = \"pairwise\"\nreplace = [[\"total[0] = \", \"total[0] = 2.0 * \"]]";
    sandbox.copy("labs/reduce", "mine").write("mine/mistakes/doubled/edit.toml", edit);
    sandbox.run("package prairielearn ./mine --image you/parlab --out package").code(0);
    sandbox.run("check package/question/tests/job/labs/mine --solution doubled --track cpu").code(1);
}

#[test]
fn a_program_for_another_system_is_refused() {
    let ran = Sandbox::new().write("mac", "not ELF").run("package gradescope sobel --binary mac").code(2);
    assert!(ran.error().contains("Linux on x86-64"));
}

#[test]
fn limits_beyond_the_platforms_own_are_refused() {
    let sandbox = course();
    let package =
        |arguments: &str| sandbox.run(&format!("package {arguments} --lab ./sobel --binary small-binary"));
    let refused = [
        "prairielearn --seconds 571",
        "prairielearn --memory-mb 2048",
        "autolab --seconds 871",
        "gradescope --seconds 2371",
    ];
    insta::assert_snapshot!(refused.map(|arguments| package(arguments).code(2).error()).concat());
    package("prairielearn --seconds 570").code(0);
    let info = read_json(&sandbox, "sobel-prairielearn/question/info.json");
    assert_eq!(info["externalGradingOptions"]["timeout"], 600);
}
