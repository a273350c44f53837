//! A lab and solutions for tests that need no process and no clock. The lab's function doubles an array.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use parlab_base::files;

use parlab_lab::{Catalog, Lab, Origin, Submission, Track};
use parlab_reference::{Array, Value, Values};
use parlab_runner::FakeExecutor;
use parlab_runner::device::lease::Lease;

use crate::oracle::Oracle;
use crate::solution::Solution;

const LAB_TOML: &str = r#"
format = 1
kind = "custom"
title = "Doubling"
tracks.cpu.files = ["cpu.rs"]
tracks.cpu.points = { correct = 6, speed = 4 }
tracks.cpu.timing = { par = "reference", scored = { n = 1000 }, sizes = [{ n = 10 }, { n = 100 }], sample_seconds = 1 }
case = [
    { name = "small", input = { n = 3 } },
    { name = "medium", input = { n = 50 }, rounds = 3 },
    { name = "large", input = { n = 500 }, large = true },
]

[problem]
function = "twice"
parameters = [
    { name = "x", type = "i32", shape = ["n"], values = "integers(1, 1000)" },
    { name = "y", type = "i32", shape = ["n"], role = "out" },
]
size = { count = "n", unit = "values" }
work = { count = "n", unit = "values" }
"#;

pub fn lab() -> Lab {
    let root = tempfile::tempdir().unwrap();
    let folder = root.path().join("doubling");
    files::write(&folder.join("lab.toml"), LAB_TOML).unwrap();
    files::write(&folder.join("baseline/cpu.rs"), "").unwrap();
    Lab { argument: "doubling".to_owned(), ..Catalog::EMPTY.open_path(&folder).unwrap() }
}

/// The right outputs, but for `error` in the first value.
pub fn doubled(inputs: &Values, error: i32) -> Values {
    let mut values: Vec<_> = inputs.array("x").to_f64().iter().map(|&x| 2 * x as i32).collect();
    values[0] += error;
    Values::default().with("y", Value::Array(Array::I32(values)))
}

/// Right answers that take `seconds_each` for each value, on any number of threads.
pub fn right(seconds_each: f64) -> FakeExecutor {
    FakeExecutor::new(move |inputs, _, _| {
        Ok((doubled(inputs, 0), Duration::from_secs_f64(seconds_each * inputs.count("n") as f64)))
    })
}

pub fn solution(lab: &Lab, executor: FakeExecutor) -> Solution<'_> {
    Solution {
        lab,
        submission: Submission { origin: Origin::Student(PathBuf::new()), files: BTreeMap::new() },
        track: Track::Cpu,
        oracle: Oracle::answering_with(lab, Box::new(right(0.0))),
        executor: Box::new(executor),
        lease: Lease::default(),
        build_warnings: Vec::new(),
    }
}
