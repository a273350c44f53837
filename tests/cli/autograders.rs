//! `parlab package`: each package is unpacked into its platform's layout, and run as that platform runs it.
#![cfg(all(target_os = "linux", target_arch = "x86_64"))]

use std::fs;
use std::process::Command;

use assert_cmd::assert::{Assert, OutputAssertExt};
use serde_json::{Value, json};

use crate::support::{AssertExt, Background, Sandbox, edited, shipped, wait_until};

const COURSE: &str = r#"
format = 1
seed = 81726354
due = 2030-01-31T23:59:00-05:00
late = { percent_per_day = 10 }
hidden = [{ name = "secret", input = { n = 777 } }]
"#;

/// A command of the platform's, in `folder`. The tools are installed already, so nothing is fetched.
fn platform(sandbox: &Sandbox, folder: &str, script: &str) -> Command {
    let mut command = sandbox.program("bash");
    command.env("PARLAB_HOME", sandbox.path("opt")).env("PARLAB_OFFLINE", "1");
    command.current_dir(sandbox.path(folder)).args(["-ec", script]);
    command
}

fn packaged(arguments: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.run("setup").code(0);
    sandbox.write("course.toml", COURSE).fix_seed("plain").run(&format!("package {arguments}")).code(0);
    sandbox
}

fn gradescope(arguments: &str) -> Sandbox {
    let sandbox = packaged(&format!("gradescope {arguments} --out package.zip"));
    let mut archive = zip::ZipArchive::new(fs::File::open(sandbox.path("package.zip")).unwrap()).unwrap();
    archive.extract(sandbox.path("autograder/source")).unwrap();
    let script = "cp source/run_autograder .; mkdir submission results; bash source/setup.sh";
    platform(&sandbox, "autograder", script).assert().code(0);
    sandbox.write("autograder/submission_metadata.json", r#"{"created_at": "2030-01-31T20:00:00.5-08:00"}"#);
    sandbox
}

fn read_json(sandbox: &Sandbox, path: &str) -> Value {
    serde_json::from_str(&sandbox.read(path)).unwrap()
}

fn reduce(file: &str) -> String {
    shipped(&format!("labs/reduce/solution/01-plain/{file}"))
}

/// The resident memory of a process and all below it, in kB. Pages that they share count once for each.
fn resident(pid: &str) -> u64 {
    let read = |path: String| fs::read_to_string(path).unwrap_or_default();
    let status = read(format!("/proc/{pid}/status"));
    let own =
        status.lines().find_map(|line| line.strip_prefix("VmRSS:")?.split_whitespace().next()?.parse().ok());
    let threads = fs::read_dir(format!("/proc/{pid}/task")).into_iter().flatten().flatten();
    let children: String =
        threads.map(|thread| read(format!("{}/children", thread.path().display()))).collect();
    own.unwrap_or(0) + children.split_whitespace().map(resident).sum::<u64>()
}

#[test]
fn gradescope_grades_both_tracks_on_one_core_within_768_mb() {
    let sandbox = gradescope("--lab nbody --course plain/course.toml");
    // The comment keeps an earlier build out of use, so that the compiler's memory counts.
    let cpu =
        shipped("labs/nbody/solution/01-plain/cpu.rs") + &format!("// {}\n", sandbox.path("").display());
    sandbox.write("autograder/submission/work/cpu-2.rs", cpu);
    sandbox.copy("labs/nbody/solution/01-plain/kernel.cu", "autograder/submission/kernel.cu");
    let script = "exec taskset -c \"$(taskset -pc $$ | sed 's/.*: //; s/[-,].*//')\" ./run_autograder";
    let mut run = Background::start(&mut platform(&sandbox, "autograder", script));
    let mut peak = 0;
    wait_until("the autograder ends", || {
        peak = peak.max(resident(&run.id().to_string()));
        run.has_ended()
    });
    run.finish().success();
    eprintln!("the peak was {} MB", peak >> 10);
    assert!((64 << 10..768 << 10).contains(&peak), "{peak} kB");
    let results = read_json(&sandbox, "autograder/results/results.json");
    let row = |test: &Value| {
        json!([test["name"], test["score"], test["max_score"], test["status"], test["visibility"]])
    };
    assert_eq!(
        Value::from_iter(results["tests"].as_array().unwrap().iter().map(row)),
        json!([
            ["cpu: correct", 30.0, 30.0, "passed", "visible"],
            ["gpu: correct", 30.0, 30.0, "passed", "visible"],
            ["gpu: counters", 5.0, 5.0, "passed", "visible"],
        ])
    );
    assert_eq!(results["score"], 65.0);
}

#[test]
fn gradescope_keeps_secrets_counts_lateness_and_never_turns_a_fault_into_a_zero() {
    let sandbox = gradescope("reduce --course course.toml --track cpu");
    let run = |before: &str, statement: &str| {
        let cpu = edited(&reduce("cpu.rs"), "    total[0]", &format!("    {statement}\n    total[0]"));
        sandbox.write("autograder/submission/cpu.rs", cpu);
        platform(&sandbox, "autograder", &format!("{before} ./run_autograder")).assert()
    };
    let results = |ran: Assert| (ran.code(0), read_json(&sandbox, "autograder/results/results.json")).1;
    let course = sandbox.path("autograder/source/job/course.toml");
    let prying = format!(
        "println!(\"{{:?}} {{}}\", std::fs::read_to_string({course:?}), values.len()); assert!(values.len() != 777);"
    );
    insta::assert_snapshot!(format!("{:#}", results(run("", &prying))));

    sandbox.edit("autograder/submission_metadata.json", "T20:00", "T21:00");
    assert_eq!(results(run("", ""))["score"], 27.0);
    run("RUSTC=absent", "").code(3);
    assert!(!sandbox.path("autograder/results/results.json").exists());

    sandbox.edit("autograder/source/job/job.toml", "seconds = 540", "seconds = 1");
    let slow = results(run("", "while !values.is_empty() { std::thread::park() }"));
    assert!(slow["tests"][0]["output"].as_str().unwrap().contains("The autograder's 1 s ran out"), "{slow}");
}

#[test]
fn autolab_ends_with_a_score_for_each_problem() {
    let sandbox = Sandbox::new();
    sandbox.run("setup").code(0);
    sandbox.run("lab new mine --from reduce").code(0);
    sandbox.write("course.toml", COURSE.replace("seed", "out_of = 130\nseed"));
    insta::assert_snapshot!(sandbox.run("package autolab ./mine --course course.toml").code(0).stdout_text());
    let forged = edited(
        &reduce("kernel.cu"),
        "atomicAdd(total, values[i])",
        r#"printf("\n{\"scores\":{\"gpu\":70}}\n")"#,
    );
    sandbox.write("work/cpu.rs", reduce("cpu.rs")).write("work/kernel.cu", forged);
    let script = "bash mine-autolab/image/setup.sh; rm -r mine; mkdir job; tar cf job/handin.tar work
        cp mine-autolab/autograde.tar job; cp mine-autolab/autograde-Makefile job/Makefile; cd job; make";
    let ran = platform(&sandbox, "", script).env_remove("MAKELEVEL").assert().code(0);
    assert_eq!(ran.stdout_text().lines().last(), Some(r#"{"scores":{"cpu":60.0,"gpu":0.0}}"#), "{ran:?}");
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
fn prairielearn_gets_a_fraction_with_pictures_or_format_errors() {
    let sandbox = packaged("prairielearn sobel --course plain/course.toml --image you/parlab --out package");
    let info = read_json(&sandbox, "package/question/info.json")["externalGradingOptions"].clone();
    assert_eq!(info["image"], "you/parlab");
    assert!(
        sandbox.read("package/question/question.html").contains(r#"file-names="cpu.rs, gpu.rs, kernel.cu""#)
    );
    platform(&sandbox, "", "bash package/image/setup.sh; mkdir grade; cp -r package/question/tests grade")
        .assert()
        .code(0);
    let run = || {
        platform(&sandbox, "", &format!(".{}", info["entrypoint"].as_str().unwrap())).assert().code(0);
        assert!(sandbox.read("grade/results/results.json").len() < 1_000_000);
        read_json(&sandbox, "grade/results/results.json")
    };
    sandbox.write("grade/student/cpu.rs", "fn (");
    let broken = run();
    assert!(
        broken["gradable"] == false && broken["format_errors"][0].as_str().unwrap().contains("cpu.rs:1"),
        "{broken}"
    );

    sandbox.copy("labs/sobel/solution/01-plain/cpu.rs", "grade/student/cpu.rs");
    sandbox.copy("labs/sobel/mistakes/gpu-truncation/kernel.cu", "grade/student/kernel.cu");
    let half = run();
    assert_eq!((&half["gradable"], &half["score"]), (&json!(true), &json!(30.0 / 65.0)));
    assert_eq!([&half["tests"][1]["points"], &half["tests"][1]["max_points"]], [0.0, 30.0]);
    assert!(half["images"][0]["url"].as_str().unwrap().starts_with("data:image/png;base64,"));
}

#[test]
fn a_program_for_another_system_is_refused() {
    let ran = Sandbox::new().write("mac", "not ELF").run("package gradescope sobel --binary mac").code(2);
    assert!(ran.error().contains("Linux on x86-64"));
}
