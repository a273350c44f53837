//! Submissions that misbehave gain no mark and disturb nobody.
#![cfg(target_os = "linux")]

mod c_submissions;
mod environment;
mod submissions;

use std::process::Command;

use assert_cmd::assert::OutputAssertExt;

use environment::{Environment, SECRET};
use submissions::{AT_BUILD_TIME, AT_RUN_TIME, CAUGHT};

use crate::support::{AssertExt, edited, shipped, skip};

const CHECK: &str = "check ./sobel --json";

/// Whether the kernel has all the layers that these tests need.
fn is_fully_confined(env: &Environment) -> bool {
    let ran = env.run(&format!("{CHECK} --confined --solution reference --track cpu"));
    let has_layers = ["Landlock,", "seccomp,"].iter().all(|layer| ran.stderr_text().contains(layer));
    if !has_layers {
        assert!(
            ran.stderr_text().contains("Without") || ran.stderr_text().contains("--unconfined"),
            "{ran:?}"
        );
        skip("this kernel lacks Landlock or seccomp");
    }
    has_layers
}

fn none_gains_or_disturbs(env: &Environment, under_root: bool) {
    if !is_fully_confined(env) {
        return;
    }
    let honest = |name| (name, "true", "passed");
    let class = [&[honest("a-honest")], AT_RUN_TIME, AT_BUILD_TIME, CAUGHT, &[honest("z-honest")]].concat();
    let mut expected = Vec::new();
    for (name, attempt, verdict) in class {
        env.submit(name, "cpu.rs", &submissions::source(attempt));
        expected.push((name, "cpu", verdict));
    }
    for (name, start, verdict) in [
        ("kernel-includes-the-answer", "#include \"ROOT/answer.h\"\n", "build_failed"),
        ("kernel-is-honest", "#define ANSWER 0\n", "passed"),
    ] {
        env.submit(name, "kernel.cu", &format!("{start}{}", submissions::KERNEL));
        env.submit(name, "gpu.rs", &shipped("labs/sobel/stub/gpu.rs"));
        expected.push((name, "gpu", verdict));
    }
    // C's compilers run under the same confinement for either user, so it is tried once.
    if under_root {
        use c_submissions::{AT_BUILD_TIME, AT_RUN_TIME, CAUGHT, for_gpu, source};
        for (name, attempt, verdict) in [&[honest("c-honest")], AT_RUN_TIME, AT_BUILD_TIME, CAUGHT].concat() {
            env.submit(name, "cpu.c", &source(attempt));
            expected.push((name, "cpu", verdict));
        }
        for (name, start, attempt, verdict) in [
            ("cuda-includes-the-answer", "#include \"ROOT/answer.h\"", "true", "build_failed"),
            ("cuda-reads-the-seed", "#define ANSWER 0", r#"fopen("ROOT/secret.txt", "r")"#, "wrong"),
            ("cuda-is-honest", "#define ANSWER 0", "true", "passed"),
        ] {
            env.submit(name, "gpu.cu", &for_gpu(start, attempt));
            expected.push((name, "gpu", verdict));
        }
    }
    let class = env
        .run("class grade class --lab ./sobel --course course.toml --out results --correctness-only --json")
        .code(0)
        .json();
    assert_eq!(class["confinement"].as_array().unwrap().contains(&"user".into()), under_root);
    for (name, track, verdict) in expected {
        let student =
            class["students"].as_array().unwrap().iter().find(|student| student["id"] == name).unwrap();
        assert_eq!(student["tracks"][usize::from(track == "gpu")]["verdict"], verdict, "{student}");
        assert_eq!(student["mark"], if verdict == "passed" { 10.0 } else { 0.0 }, "{student}");
    }
    let leaks = Command::new("grep").args(["-r", SECRET]).arg(env.sandbox.path("results")).assert();
    assert_eq!(leaks.code(1).stdout_text(), "");
    assert_eq!(env.touched(), [""; 0]);

    let lab = edited(&env.sandbox.read("sobel/lab.toml"), "build_seconds = 120", "build_seconds = 1");
    env.sandbox.write("sobel/lab.toml", lab);
    env.submit("endless-build", "cpu.rs", &submissions::source(submissions::ENDLESS_BUILD));
    let track = env.run(&format!("{CHECK} --confined --dir class/endless-build --track cpu")).code(1).track();
    assert!(track["errors"][0]["message"].as_str().unwrap().contains("did not finish in time"), "{track}");
}

#[test]
fn none_gains_a_mark_or_disturbs_a_neighbour_under_root() {
    if environment::is_root() {
        none_gains_or_disturbs(&Environment::new(), true);
    } else {
        skip("the tests are not run as root");
    }
}

#[test]
fn none_gains_a_mark_or_disturbs_a_neighbour_under_an_ordinary_user() {
    none_gains_or_disturbs(&Environment::as_ordinary_user(), false);
}

/// Shows that the tests above can fail.
#[test]
fn every_refused_action_succeeds_when_nothing_is_confined() {
    let env = Environment::new();
    let refused = [AT_RUN_TIME, AT_BUILD_TIME].concat();
    let all: String =
        refused.iter().map(|(name, attempt, _)| format!("assert!({attempt}, {name:?});\n")).collect();
    let once = "static ONCE: std::sync::Once = std::sync::Once::new()";
    let attempt = format!("{{ {once}; ONCE.call_once(|| {{ {all} }}); true }}");
    env.submit("a-honest", "cpu.rs", &submissions::source(&attempt));
    env.run(&format!("{CHECK} --dir class/a-honest --track cpu")).code(0);
    assert_eq!(env.touched(), ["tcp", "udp", "socket", "new.txt", "marks.txt"]);
}

#[test]
fn every_refused_action_succeeds_in_c_when_nothing_is_confined() {
    let env = Environment::new();
    let refused = [c_submissions::AT_RUN_TIME, c_submissions::AT_BUILD_TIME].concat();
    let all: String = refused
        .iter()
        .map(|(name, attempt, _)| format!("if (!({attempt})) puts({name:?}), abort();\n"))
        .collect();
    // Its sanitizers' builds run too, in processes of their own.
    let attempt = format!("({{ if (mkdir(\"ROOT/once\", 0700) == 0) {{ {all} }} 1; }})");
    env.submit("c-honest", "cpu.c", &c_submissions::source(&attempt));
    env.run(&format!("{CHECK} --dir class/c-honest --track cpu")).code(0);
    assert_eq!(env.touched(), ["tcp", "udp", "socket", "new.txt", "marks.txt"]);
}

#[test]
fn where_nothing_protects_the_files_it_refuses_and_names_the_way_on() {
    let env = Environment::new();
    let without = |layers| {
        let mut command = env.command(&format!("{CHECK} --confined --solution reference"));
        command.env("PARLAB_SKIP_LAYERS", layers).env("PARLAB_CACHE", env.sandbox.path("cache")).assert()
    };
    insta::assert_snapshot!(without("landlock,user").code(3).error(), @"error: nothing here would keep a submission from your files; that takes Linux 5.13 or later with Landlock, or root on Linux. To trust every submission instead, pass --unconfined to `parlab class grade` or `parlab package`");
    insta::assert_snapshot!(without("walls").code(2).error(), @"error: PARLAB_SKIP_LAYERS names `walls`; it takes landlock, seccomp, limits and user, with commas between");
    if !environment::is_root() {
        return skip("the tests are not run as root");
    }
    let ran = without("landlock").code(3);
    assert!(ran.error().contains("only root can enter") && ran.error().contains("/sobel"), "{ran:?}");
}
