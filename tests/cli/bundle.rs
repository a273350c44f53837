//! `parlab build`, and running its file where there is no Rust.

use assert_cmd::assert::OutputAssertExt;

use crate::support::{AssertExt, Sandbox};

#[test]
fn a_students_bundle_is_judged_elsewhere_without_rust_and_a_damaged_one_is_refused() {
    let here = Sandbox::plain_but("sobel", "cpu.rs", ".round()", "");
    here.run("build -o work.bundle").code(0);
    let there = Sandbox::new();
    let bytes = std::fs::read(here.path("work.bundle")).unwrap();
    there.write("work.bundle", &bytes).write("cut.bundle", &bytes[..bytes.len() / 2]);

    let arguments = "check --bundle work.bundle --json";
    let ran = there.command(arguments).env("RUSTC", there.path("absent")).assert().code(1);
    assert_eq!(ran.outcome(), "wrong: truncation");
    assert_eq!(ran.json()["labs"][0]["tracks"][1]["verdict"], "passed");
    assert!(there.run("check --bundle cut.bundle").code(2).error().contains("cut.bundle"));
}
