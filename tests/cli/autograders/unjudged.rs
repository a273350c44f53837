//! What is the platform's doing, and not the student's, leaves a track without a score.

use serde_json::{Value, json};

use super::{HANG, course, read_json, right, right_after};
use crate::support::{Background, Sandbox};

const GRADE: &str = "__autograde job work --results results/results.json";
const RESULTS: &str = "results/results.json";

/// A job for Gradescope in `job`, and `cpu` as all the work.
fn job(flags: &str, cpu: &str) -> Sandbox {
    let sandbox = course();
    let package = "package gradescope ./sobel --course course.toml --binary small-binary --out job.zip";
    sandbox.write("work/cpu.rs", cpu).run(&format!("{package} {flags}")).code(0);
    let mut archive = zip::ZipArchive::new(std::fs::File::open(sandbox.path("job.zip")).unwrap()).unwrap();
    archive.extract(sandbox.path("")).unwrap();
    sandbox
}

/// The total, and then each test's score.
fn scores(results: &Value) -> Value {
    let tests = results["tests"].as_array().unwrap().iter();
    [results].into_iter().chain(tests).map(|scored| scored["score"].clone()).collect()
}

#[test]
fn the_autograders_time_running_out_is_no_zero_on_any_platform() {
    let sandbox = job("--seconds 2 --track cpu", &right_after(HANG));
    sandbox.run(GRADE).code(0);
    insta::assert_snapshot!(format!("{:#}", read_json(&sandbox, RESULTS)));
    sandbox.edit("job/job.toml", "gradescope", "autolab").run(GRADE).code(0);
    assert_eq!(read_json(&sandbox, RESULTS), json!({ "scores": { "cpu": null } }));
    sandbox.edit("job/job.toml", "autolab", "prairielearn").run(GRADE).code(0);
    assert_eq!(read_json(&sandbox, RESULTS)["gradable"], false);
}

#[test]
fn results_that_are_left_by_a_killed_run_score_only_what_was_settled() {
    let sandbox = job("", &right_after(HANG));
    let mut run = Background::start(&mut sandbox.command(GRADE));
    run.wait_until("the missing track is settled", |_| {
        sandbox.path(RESULTS).exists() && scores(&read_json(&sandbox, RESULTS))[2] == 0.0
    });
    drop(run.kill());
    assert_eq!(scores(&read_json(&sandbox, RESULTS)), json!([null, null, 0.0]));
}

#[test]
fn a_loop_that_the_labs_own_limit_ends_is_a_zero_unless_the_labs_solution_meets_it_too() {
    let sandbox = job("--track cpu", &right_after(HANG));
    sandbox.edit("job/labs/sobel/lab.toml", "case_seconds = 900", "case_seconds = 3").run(GRADE).code(0);
    assert_eq!(scores(&read_json(&sandbox, RESULTS)), json!([0.0, 0.0]));

    sandbox.write("job/labs/sobel/solution/reference/cpu.rs", right_after(HANG));
    sandbox.edit("job/labs/sobel/lab.toml", "case_seconds = 3", "case_seconds = 0.2").run(GRADE).code(3);
    assert!(!sandbox.path(RESULTS).exists());
}

#[test]
fn memory_that_the_lab_allows_and_the_autograder_lacks_is_no_zero() {
    let hungry =
        right_after(&format!("let all = std::hint::black_box(vec![1u8; 100 << 20]); {HANG} drop(all);"));
    let sandbox = job("--track cpu --memory-mb 32", &hungry);
    sandbox.run(GRADE).code(0);
    assert_eq!(scores(&read_json(&sandbox, RESULTS)), json!([null, null]));
    sandbox
        .edit("job/labs/sobel/lab.toml", "case_seconds", "memory_mb = 32, case_seconds")
        .run(GRADE)
        .code(0);
    assert_eq!(scores(&read_json(&sandbox, RESULTS)), json!([0.0, 0.0]));
}

#[test]
fn work_that_cannot_be_read_has_no_total() {
    let sandbox = job("--track cpu", &right("cpu.rs"));
    sandbox.write("work/old/cpu.rs", right_after("let _older = 1;")).run(GRADE).code(0);
    let results = read_json(&sandbox, RESULTS);
    assert_eq!(scores(&results), json!([null, null]));
    assert!(results["output"].as_str().unwrap().contains("each could be cpu.rs"), "{results}");
}
