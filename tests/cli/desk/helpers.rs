//! Modules and headers beside a solution are a part of it.

use assert_cmd::assert::OutputAssertExt;
use serde_json::Value;

use super::{in_modules, student};
use crate::support::{AssertExt, Background, Sandbox, shipped};

fn verdicts(report: &Value) -> Vec<&str> {
    report["labs"][0]["tracks"]
        .as_array()
        .unwrap()
        .iter()
        .map(|track| track["verdict"].as_str().unwrap())
        .collect()
}

#[test]
fn helpers_count_from_any_folder_and_reach_the_class_the_copy_detector_and_a_bundle() {
    let sandbox = student("rust");
    let check = |folder: &str, flags: &str| {
        sandbox
            .command(&format!("check --case primes --json {flags}"))
            .current_dir(sandbox.path(folder))
            .assert()
    };
    assert_eq!(verdicts(&check("sobel/device", "").code(0).json()), ["passed", "passed"]);
    sandbox.write("class/.keep", "").run("submit --correctness-only -o class/ada.zip").code(0);

    // A platform that takes loose files drops their folders. This copy has also renamed a module.
    let cpu = shipped("tests/desk/rust/cpu.rs").replace("edges", "gradient");
    sandbox.write("class/bo/cpu.rs", cpu).copy("tests/desk/rust/window", "class/bo/window");
    sandbox
        .copy("tests/desk/rust/edges.rs", "class/bo/gradient-1.rs")
        .copy("tests/desk/rust/device", "class/bo");
    sandbox.copy("tests/desk/rust/kernel.cu", "class/bo/kernel.cu");
    sandbox.fix_seed("out").run("class grade class --lab sobel --out out --correctness-only").code(0);
    let grades = sandbox.read("out/grades.csv");
    assert_eq!(grades.matches("passed").count(), 4, "{grades}");
    let page = sandbox.read("out/students/ada.html");
    assert!(page.contains("border.rs") && page.contains("gradient.rs"), "{page}");

    sandbox.run("build sobel -o own.bundle").code(0);
    assert_eq!(verdicts(&check("class", "--bundle ../own.bundle").code(0).json()), ["passed", "passed"]);

    // A header in the folder that the command is run in is no part of the work.
    std::fs::rename(sandbox.path("sobel/device/border.cuh"), sandbox.path("border.cuh")).unwrap();
    let error = &check("", "--track gpu").code(1).track()["errors"][0];
    assert_eq!((&error["file"], &error["line"]), (&"sobel/device/pixel.cuh".into(), &2.into()));
}

#[test]
fn a_fault_in_a_helper_is_placed_on_the_helpers_line() {
    let sandbox = student("rust");
    let told = |flags: &str| sandbox.run(&format!("check --case primes {flags}")).code(1).stdout_text();
    sandbox.edit("sobel/window/border.rs", " - 1)", ")").edit("sobel/device/border.cuh", " - 1)", ")");
    let both = told("");
    assert!(both.contains("sobel/window/mod.rs:12") && both.contains("device/pixel.cuh:5"), "{both}");
    sandbox.edit("sobel/host/launch.rs", "(16, 16, 1)", "(64, 64, 1)");
    assert!(told("--track gpu").contains("sobel/host/launch.rs:7"));

    let sandbox = student("c");
    assert_eq!(verdicts(&sandbox.run("check --case primes --json").code(0).json()), ["passed", "passed"]);
    sandbox.edit("sobel/inc/pixel.h", "height - 1", "height");
    for track in
        sandbox.run("check --case primes --json").code(1).json()["labs"][0]["tracks"].as_array().unwrap()
    {
        let finding = &track["findings"][0];
        assert_eq!((&finding["file"], &finding["line"]), (&"inc/pixel.h".into(), &10.into()), "{track}");
    }
}

#[test]
fn modules_may_lie_where_cargo_looks_for_them_and_a_save_of_one_is_seen() {
    let sandbox = Sandbox::new();
    sandbox.copy("tests/desk/rust/cpu.rs", "sobel/cpu.rs").copy("tests/desk/rust/window", "sobel/cpu/window");
    let mut watcher = Background::start(&mut sandbox.command("check --watch --track cpu --case primes"));
    watcher.wait_until("the lack is told", |watcher| {
        watcher.stdout_text().contains("`mod edges;` takes edges.rs")
    });
    sandbox.copy("tests/desk/rust/edges.rs", "sobel/cpu/edges.rs");
    watcher.wait_until("the new file is checked", |watcher| watcher.stdout_text().contains("passed"));
}

#[test]
fn what_the_grader_does_not_take_gets_the_kits_rule() {
    let sandbox = student("rust");
    let extra = "use rand::Rng;\nuse crate::edges::strength;\nconst PID: i32 = libc::EOF;\nextern crate ndarray;\nmod window;";
    let rust =
        sandbox.edit("sobel/cpu.rs", "mod window;", extra).run("check --track cpu").code(1).stdout_text();
    let sandbox = student("c");
    sandbox.write("common.h", "").edit("sobel/edges.h", "<stdint.h>", "\"../common.h\"");
    insta::assert_snapshot!(rust + &sandbox.run("check --track cpu").code(1).stdout_text());
}

#[test]
fn submit_grades_the_zip_and_fails_for_what_cannot_be_in_it() {
    // The course takes a folder of this name for a build's output, and leaves it unread.
    let sandbox = student("c");
    std::fs::rename(sandbox.path("sobel/inc"), sandbox.path("sobel/target")).unwrap();
    sandbox.edit("sobel/edges.c", "inc/", "target/");
    let submit = || sandbox.run("submit --track cpu --correctness-only --json").code(1);
    assert_eq!(submit().outcome(), "build_failed");
    sandbox.edit("sobel/edges.c", "target/", &format!("{}/", sandbox.path("sobel/target").display()));
    assert!(submit().error().contains("pixel.h, which is not in the zip"));
}

#[test]
fn a_lab_can_allow_more_crates() {
    let sandbox = Sandbox::new();
    let version = shipped("Cargo.lock")
        .split("name = \"either\"\nversion = ")
        .nth(1)
        .unwrap()
        .lines()
        .next()
        .unwrap()
        .to_owned();
    let allow = |version: &str| format!("{}\n[crates]\neither = {version}\n", shipped("labs/sobel/lab.toml"));
    sandbox.copy("labs/sobel/stub", "lab/sobel/stub").write("lab/sobel/lab.toml", allow("\"1\""));
    assert!(sandbox.run("list lab/sobel").code(2).error().contains("give `either` one whole version"));
    sandbox.write("lab/sobel/lab.toml", allow(&version));
    in_modules(&sandbox);
    sandbox.edit("sobel/window/border.rs", "place.", "either::Left::<_, isize>(place).into_inner().");
    sandbox.run("check lab/sobel --dir sobel --track cpu --case primes --confined --offline").code(0);
    assert_eq!(sandbox.run("check sobel --dir sobel --track cpu --json").outcome(), "build_failed");
}
