//! A student's folder in C or C++.

use assert_cmd::assert::OutputAssertExt;

use super::{RIGHT, reducing};
use crate::support::{AssertExt, Sandbox, shipped};

#[test]
fn a_folder_in_c_never_speaks_of_rust() {
    let sandbox = Sandbox::new();
    sandbox.run("init . --lang c").code(0);
    let words = r"\b(rust|cargo|rayon|crates?)\b|\.rs\b|kernel\.cu|<!--";
    let found = sandbox.program("grep").args(["-rEi", "--exclude-dir=.parlab", words, "."]).assert();
    assert_eq!(found.code(1).stdout_text(), "");
    for _ in 0..3 {
        let hint = sandbox.run("hint nbody --track cpu").code(0).stdout_text();
        assert!(!["rayon", "par_", ".rs"].iter().any(|word| hint.contains(word)), "{hint}");
    }
}

#[test]
fn the_makefile_and_clangd_work_and_reset_brings_the_stub_back() {
    let sandbox = Sandbox::new();
    sandbox.run("init . sobel mpi-sobel --lang cpp").code(0);
    let stub = sandbox.read("sobel/cpu.cpp");
    let make = || sandbox.program("make").args(["-BC", "sobel", "test"]).assert();
    make().failure();
    sandbox.write("sobel/cpu.cpp", shipped("labs/sobel/solution/openmp-01-plain/cpu.c"));
    make().success();
    sandbox.run("check sobel --track cpu").code(0);
    for file in ["sobel/cpu.cpp", "sobel/gpu.cu", "sobel/tests.cpp", "mpi-sobel/mpi.cpp"] {
        // It tries its features on each of the given lines, which takes long.
        sandbox.program("clangd").args([&format!("--check={file}"), "--check-lines=1"]).assert().success();
    }
    sandbox.run("reset sobel").code(0);
    assert_eq!(sandbox.read("sobel/cpu.cpp"), stub);
}

#[test]
fn the_parallel_part_is_earned_by_openmp_and_not_by_the_same_code_without_it() {
    let points = |body: &str| {
        let ran = Sandbox::new()
            .write("cpu.c", body)
            .run("grade sobel --dir . --track cpu --correctness-only --json");
        let parts = ran.track()["score"]["parts"].as_array().unwrap().clone();
        let part = parts.into_iter().find(|part| part["name"] == "parallel").unwrap();
        part["earned"].as_f64().unwrap()
    };
    let plain = shipped("labs/sobel/solution/openmp-01-plain/cpu.c");
    assert!(points(&plain) > 0.0);
    assert_eq!(points(&plain.replace("#pragma", "//")), 0.0);
}

#[test]
fn diverge_names_fused_multiply_add_between_openmp_and_cuda() {
    let sandbox = Sandbox::new();
    sandbox.copy("labs/nbody/solution/openmp-01-plain/cpu.c", "nbody/cpu.c");
    sandbox.copy("labs/nbody/stub/gpu.cu", "nbody/gpu.cu");
    let pull = "int i = blockIdx.x * blockDim.x + threadIdx.x;
        if (i >= n) return;
        Real a[3] = {0, 0, 0};
        for (int j = 0; j < n; j++) {
            Real d[3];
            for (int k = 0; k < 3; k++) d[k] = position[3 * j + k] - position[3 * i + k];
            Real r2 = d[0] * d[0] + d[1] * d[1] + d[2] * d[2] + eps * eps;
            for (int k = 0; k < 3; k++) a[k] += mass[j] / (r2 * sqrt(r2)) * d[k];
        }
        for (int k = 0; k < 3; k++) velocity[3 * i + k] += a[k] * dt;";
    let drift = "for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < 3 * n; i += blockDim.x * gridDim.x)\n position[i] += velocity[i] * dt;";
    sandbox.edit("nbody/gpu.cu", "// TODO", pull).edit("nbody/gpu.cu", "// TODO", drift);
    let said = sandbox.run("diverge nbody --dir . --precision f64 --steps 20").code(0).stdout_text();
    assert!(said.contains("The cause: fused multiply-add."), "{said}");
}

#[test]
fn a_bundle_carries_the_sanitizers_builds() {
    let sandbox = reducing("cpu.c", "", &RIGHT.replace(" reduction(+ : sum)", ""));
    sandbox.run("build reduce --dir . -o work.bundle").code(0);
    let mut check = sandbox.command("check --bundle work.bundle --track cpu --json");
    check.env("RUSTC", sandbox.path("absent")).env("PARLAB_CC", "absent");
    assert_eq!(check.assert().code(1).outcome(), "wrong: missing-reduction");
}
