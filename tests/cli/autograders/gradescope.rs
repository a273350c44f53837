//! Gradescope runs `/autograder/run_autograder` as root.

use std::fs;

use serde_json::{Value, json};

use super::container::Container;
use super::{course, read_json, right, right_after};
use crate::support::{AssertExt, Background, edited, shipped, wait_until};

const RESULTS: &str = "root/autograder/results/results.json";
const METADATA: &str = "root/autograder/submission_metadata.json";

/// The image, and the points that the command printed.
fn image(arguments: &str) -> Option<(Container, Value)> {
    let container = Container::new(course())?;
    let sandbox = &container.sandbox;
    let printed =
        sandbox.run(&format!("package gradescope {arguments} --out package.zip --json")).code(0).json();
    let mut archive = zip::ZipArchive::new(fs::File::open(sandbox.path("package.zip")).unwrap()).unwrap();
    archive.extract(sandbox.path("root/autograder/source")).unwrap();
    container.run("cd /autograder; cp source/run_autograder .; mkdir results; bash source/setup.sh").code(0);
    sandbox.write(METADATA, r#"{"created_at": "2030-01-31T20:00:00.5-08:00"}"#);
    Some((container, printed["points"].clone()))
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
fn both_tracks_are_graded_on_one_core_within_768_mb() {
    let Some((container, points)) = image("--lab nbody") else { return };
    let [cpu, kernel] =
        ["cpu.rs", "kernel.cu"].map(|file| shipped(&format!("labs/nbody/solution/01-plain/{file}")));
    container.hand_in(
        "autograder/submission",
        &[("work/cpu-2.rs", cpu.as_bytes()), ("kernel.cu", kernel.as_bytes())],
    );
    let script =
        "exec taskset -c \"$(taskset -pc $$ | sed 's/.*: //; s/[-,].*//')\" /autograder/run_autograder";
    let mut run = Background::start(&mut container.command(script));
    let mut peak = 0;
    wait_until("the autograder ends", || {
        peak = peak.max(resident(&run.id().to_string()));
        run.has_ended()
    });
    run.finish().success();
    eprintln!("the peak was {} MB", peak >> 10);
    assert!((64 << 10..768 << 10).contains(&peak), "{peak} kB");
    let results = read_json(&container.sandbox, RESULTS);
    let tests = results["tests"].as_array().unwrap();
    let is_full = |test: &Value| test["score"] == test["max_score"] && test["status"] == "passed";
    assert!(tests.iter().all(|test| is_full(test) && test["visibility"] == "visible"), "{results:#}");
    assert!(tests.iter().any(|test| test["name"] == "gpu: counters"));
    assert_eq!(results["score"], points["cpu"].as_f64().unwrap() + points["gpu"].as_f64().unwrap());
}

#[test]
fn work_in_c_is_graded_with_the_race_detector() {
    let Some((container, _)) = image("./sobel --track cpu") else { return };
    let results = |source: &str| {
        container.hand_in("autograder/submission", &[("cpu.c", source.as_bytes())]);
        container.run("/autograder/run_autograder").code(0);
        read_json(&container.sandbox, RESULTS)
    };
    let right = shipped("labs/sobel/solution/openmp-01-plain/cpu.c");
    assert_eq!(results(&right)["score"], 30.0);
    let racing = results(&edited(
        &right,
        "#pragma omp",
        "volatile int sum = 0;\n#pragma omp parallel\nsum += 1;\n#pragma omp",
    ));
    assert!(
        racing["score"].as_f64() < Some(30.0) && racing.to_string().contains("one thread writes `sum`"),
        "{racing}"
    );
}

#[test]
fn secrets_are_kept_each_deadline_counts_and_a_fault_is_no_zero() {
    let Some((container, _)) = image("./sobel --course course.toml --track cpu") else { return };
    let sandbox = &container.sandbox;
    let run = |variables: &str, cpu: String| {
        container.hand_in("autograder/submission", &[("cpu.rs", cpu.as_bytes())]);
        container.run(&format!("{variables} /autograder/run_autograder"))
    };
    let results = |variables: &str, cpu: String| (run(variables, cpu).code(0), read_json(sandbox, RESULTS)).1;

    let prying =
        r#"println!("{:?} {width}", std::fs::read_to_string("/autograder/source/job/course.toml"));"#;
    for kernel in ["", "PARLAB_SKIP_LAYERS=landlock"] {
        let results = results(kernel, right_after(&format!("{prying} assert!(width != 77);")));
        let said = results["tests"][0]["output"].as_str().unwrap();
        assert!(
            said.contains("hidden cases did not") && said.contains("Permission denied\" }) 17"),
            "{said}"
        );
        assert!(
            results["score"].as_f64().unwrap() < 30.0 && !results.to_string().contains(" 77"),
            "{results}"
        );
    }

    let due = |day: &str| json!({ "due_date": format!("2030-{day}T23:00:00.000000-08:00") });
    let member =
        |email: &str, day: &str| json!({ "email": email, "id": 5, "name": "Aa One", "assignment": due(day) });
    let score = |users: &[Value]| {
        let created_at = "2030-02-02T12:00:00.000000-08:00";
        sandbox.write(
            METADATA,
            json!({ "created_at": created_at, "assignment": due("01-31"), "users": users }).to_string(),
        );
        results("", right("cpu.rs"))["score"].clone()
    };
    assert_eq!(score(&[member("a@example.test", "01-31")]), 24.0);
    assert_eq!(score(&[member("a@example.test", "01-31"), member("b@example.test", "02-05")]), 30.0);

    run("RUSTC=absent", right("cpu.rs")).code(3);
    assert!(!sandbox.path(RESULTS).exists());
    sandbox.write(METADATA, "{");
    assert!(run("", right("cpu.rs")).code(3).error().contains("when this was handed in"));
    assert!(!sandbox.path(RESULTS).exists());
}
