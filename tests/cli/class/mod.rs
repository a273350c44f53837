//! `parlab class`. The tests share a few solutions, so that each is compiled once.

mod archives;
mod decisions;
mod downloads;
mod exports;
mod fairness;
mod later_downloads;
mod outputs;
mod owners;
mod packing;
mod random;
mod recovery;
mod term;

use assert_cmd::assert::{Assert, OutputAssertExt};
use packing::{Archive, entry};
use serde_json::Value;

use crate::support::{AssertExt, Sandbox, edited, shipped};

/// Grades the class in `class` on the cpu track.
pub const GRADE: &str = "class grade class --lab ./sobel --out out --track cpu --correctness-only";

/// The same for the download `class.zip`.
const GRADE_ZIP: &str = "class grade class.zip --lab ./sobel --out out --track cpu --correctness-only";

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
    Archive::Zip.pack(&entries.iter().map(|(path, bytes)| entry(path, bytes)).collect::<Vec<_>>())
}

/// A zip with the right solution at each path in `passing`, and a wrong one at each in `failing`.
pub fn download(passing: &[&str], failing: &[&str]) -> Vec<u8> {
    let with = |paths: &[&str], text: String| paths.iter().map(|path| entry(path, &text)).collect::<Vec<_>>();
    Archive::Zip.pack(&[with(passing, right()), with(failing, wrong())].concat())
}

/// Runs `arguments`, which must give everyone a result, and returns the document.
#[track_caller]
pub fn graded(sandbox: &Sandbox, arguments: &str) -> Value {
    sandbox.run(&format!("{arguments} --json")).code(0).json()
}

/// Runs `arguments`, which must leave something for a person to do, and returns the document.
#[track_caller]
pub fn held(sandbox: &Sandbox, arguments: &str) -> Value {
    sandbox.run(&format!("{arguments} --json")).code(1).json()
}

/// Each student's id and mark, as `ada 30, bo -`.
pub fn marks(class: &Value) -> String {
    let line = |student: &Value| {
        let mark = student["mark"].as_f64().map_or("-".to_owned(), |mark| mark.to_string());
        format!("{} {mark}", student["id"].as_str().unwrap())
    };
    class["students"].as_array().unwrap().iter().map(line).collect::<Vec<_>>().join(", ")
}

/// A line for each problem of the class, and for each reason for an empty mark.
pub fn reasons(class: &Value) -> String {
    let items = |list: &Value| list.as_array().unwrap().clone();
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let mut lines: Vec<_> = items(&class["problems"]).iter().map(|problem| text(problem) + "\n").collect();
    for student in items(&class["students"]) {
        let line = |hold: &Value| format!("{}: {}\n", text(&student["id"]), text(&hold["reason"]));
        lines.extend(items(&student["no_mark"]).iter().map(line));
    }
    lines.concat()
}

/// Adds `lines` to the course file in `out`.
pub fn add_to_course(sandbox: &Sandbox, lines: &str) {
    sandbox.write("out/course.toml", sandbox.read("out/course.toml") + lines + "\n");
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
