//! `parlab class`. The tests share a few solutions, so that each is compiled once.

mod downloads;
mod fairness;
mod outputs;
mod recovery;

use std::io::{Cursor, Write};

use assert_cmd::assert::{Assert, OutputAssertExt};
use serde_json::Value;

use crate::support::{AssertExt, Sandbox, edited, shipped};

/// Grades the class in `class` on the cpu track.
pub const GRADE: &str = "class grade class --lab ./sobel --out out --track cpu --correctness-only";

/// Sobel with one rung above par and a few small inputs.
const SMALL_LAB: &str = r#"
format = 1
kind = "sobel"
title = "Small edges"
tolerance = { abs = 0 }

[tracks.cpu]
files = ["cpu.rs"]
points = { correct = 30, speed = 20 }
timing = { par = "01-plain", scored = { width = 256, height = 256 }, sample_seconds = 0.1 }

[tracks.gpu]
files = ["gpu.rs", "kernel.cu"]
points = { correct = 30, speed = 20 }
timing = { par = "01-plain", scored = { width = 256, height = 256 }, sample_seconds = 0.1 }

[[case]]
name = "three-by-three"
input = { width = 3, height = 3, contrast = "low" }

[[case]]
name = "primes"
input = { width = 17, height = 5 }

[diagnosis.zero-border]
cause = "A pixel outside the image counts as 0."
hints = ["What does a flat image give on its rim?"]
"#;

/// A sandbox with the small lab in `sobel`, and a seed for the results in `out`.
pub fn classroom() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox
        .copy("labs/sobel/stub", "sobel/stub")
        .copy("labs/sobel/solution/01-plain", "sobel/solution/01-plain");
    sandbox.write("sobel/solution/reference/cpu.rs", shipped("labs/sobel/solution/02-row-slices/cpu.rs"));
    sandbox.write("sobel/lab.toml", SMALL_LAB).fix_seed("out");
    sandbox
}

pub fn right() -> String {
    shipped("labs/sobel/solution/01-plain/cpu.rs")
}

pub fn wrong() -> String {
    shipped("labs/sobel/mistakes/zero-border/cpu.rs")
}

pub fn stub() -> String {
    shipped("labs/sobel/stub/cpu.rs")
}

/// The right solution, with `statement` first.
pub fn right_after(statement: &str) -> String {
    edited(&right(), "    output.par_chunks_mut", &format!("    {statement}\n    output.par_chunks_mut"))
}

pub fn crashing() -> String {
    right_after("assert!(width > 3, \"<script>alert(1)</script>\");")
}

/// Puts five students with five verdicts into `class`, and returns what [`verdicts`] should say of them.
pub fn five_students(sandbox: &Sandbox) -> [&'static str; 5] {
    for (name, text) in
        [("ada", right()), ("bo", wrong()), ("cy", crashing()), ("di", "fn (".to_owned()), ("ed", stub())]
    {
        sandbox.write(&format!("class/{name}/cpu.rs"), text);
    }
    ["ada passed", "bo wrong", "cy crashed", "di build_failed", "ed not_started"]
}

pub fn zip(entries: &[(&str, &[u8])]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in entries {
        archive.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
        archive.write_all(bytes).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

/// Runs `arguments`, which must give everyone a result, and returns the document.
#[track_caller]
pub fn graded(sandbox: &Sandbox, arguments: &str) -> Value {
    sandbox.run(&format!("{arguments} --json")).code(0).json()
}

/// Each student's id and verdicts, and `late` for those who were.
pub fn verdicts(class: &Value) -> Vec<String> {
    let line = |student: &Value| {
        let verdicts = student["tracks"].as_array().unwrap().iter().map(|track| &track["verdict"]);
        let words = std::iter::once(&student["id"]).chain(verdicts).map(|word| word.as_str().unwrap());
        words.chain((student["late"] == true).then_some("late")).collect::<Vec<_>>().join(" ")
    };
    class["students"].as_array().unwrap().iter().map(line).collect()
}

#[track_caller]
pub fn student<'a>(class: &'a Value, id: &str) -> &'a Value {
    class["students"].as_array().unwrap().iter().find(|student| student["id"] == id).unwrap()
}

/// The stored result of a student's first track.
pub fn record(sandbox: &Sandbox, class: &Value, id: &str) -> Value {
    let path = student(class, id)["tracks"][0]["result"].as_str().unwrap();
    serde_json::from_str(&sandbox.read(&format!("out/{path}"))).unwrap()
}

/// Runs `arguments` as on a machine that has no Rust.
pub fn without_rust(sandbox: &Sandbox, arguments: &str) -> Assert {
    sandbox.command(arguments).env("RUSTC", sandbox.path("no-rustc")).assert()
}
