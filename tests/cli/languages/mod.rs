//! Solutions in C, C++ and CUDA C++. `.ci/run` proves the built-in labs in each of them.

mod class;
mod findings;
mod own_lab;
mod student;

use crate::support::Sandbox;

/// The head of the function of the lab `reduce`.
const REDUCE: &str = "void reduce(const float *values, float *total, size_t n)";

/// A sandbox in which `file` solves `reduce` with `body`, below the lines `above`.
fn reducing(file: &str, above: &str, body: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write(file, format!("{above}\n{REDUCE} {{\n{body}\n}}\n"));
    sandbox
}

/// The body of a right `reduce`.
const RIGHT: &str = "double sum = 0;
#pragma omp parallel for reduction(+ : sum)
for (size_t i = 0; i < n; i++) sum += values[i];
*total = sum;";
