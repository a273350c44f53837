//! A course that judges speed by estimates.

use serde_json::Value;

use crate::class::{graded, student};
use crate::support::{AssertExt, Sandbox, edited, shipped};

const LAB: &str = r#"
format = 1
kind = "sobel"
title = "Small edges"
tolerance = { abs = 0 }
case = [{ name = "primes", input = { width = 17, height = 5 } }]

[tracks.gpu]
files = ["gpu.rs", "kernel.cu"]
points = { correct = 20, speed = 10, parallel = 0, speed_scale = "ladder" }
timing = { par = "reference", scored = { width = 2048, height = 1024 }, sizes = [], sample_seconds = 0.1 }
"#;
const GRADE: &str = "class grade class --lab ./sobel --out out --device sim";

/// `ada` has handed in the reference, and `bo` the first rung.
fn course() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("sobel/lab.toml", LAB).copy("labs/sobel/stub", "sobel/stub");
    for (rung, name, student) in [("01-plain", "01-plain", "bo"), ("03-wide-loads", "reference", "ada")] {
        let rung = format!("labs/sobel/solution/{rung}");
        sandbox.copy(&rung, &format!("sobel/solution/{name}")).copy(&rung, &format!("class/{student}"));
    }
    sandbox.write("out/course.toml", "format = 1\nseed = 1\nestimate = \"h200\"\n");
    sandbox
}

fn speed(class: &Value, id: &str) -> Value {
    let parts = &student(class, id)["tracks"][0]["score"]["parts"];
    parts.as_array().unwrap().iter().find(|part| part["name"] == "speed").unwrap().clone()
}

#[test]
fn speed_earns_points_only_while_the_course_file_asks_for_estimates() {
    let sandbox = course();
    let class = graded(&sandbox, GRADE);
    let earned = ["ada", "bo"].map(|id| speed(&class, id)["earned"].clone());
    assert_eq!((&class["out_of"], earned), (&30.0.into(), [10.0.into(), 0.0.into()]));
    insta::assert_snapshot!(speed(&class, "bo")["reason"].as_str().unwrap());

    sandbox.edit("out/course.toml", "estimate = \"h200\"\n", "");
    let class = graded(&sandbox, GRADE);
    assert_eq!((&class["out_of"], &class["left_out"][0]["part"]), (&20.0.into(), &"speed".into()));
}

#[test]
fn a_kernel_that_leaves_out_work_on_the_timed_input_is_held_for_a_person() {
    let sandbox = course();
    let plain = shipped("labs/sobel/solution/01-plain/kernel.cu");
    sandbox.write("class/bo/kernel.cu", edited(&plain, "y >= height", "y >= min(height, 500)"));
    let class = sandbox.run(&format!("{GRADE} --json")).code(3).json();
    assert!(student(&class, "bo")["mark"].is_null());
    let part = speed(&class, "bo");
    assert!(part["earned"].is_null() && part["reason"].as_str().unwrap().ends_with("is wrong"), "{part}");
}

#[test]
fn an_autograder_gives_points_for_speed_by_the_courses_own_card() {
    let sandbox = course();
    sandbox.write("card.toml", shipped("grader/estimate/cards/h200.toml").replace("\"h200\"", "\"ours\""));
    sandbox.write("course.toml", "format = 1\nseed = 1\nestimate = \"card.toml\"\n");
    let package =
        "package prairielearn --lab ./sobel --course course.toml --image you/parlab --out package --json";
    assert_eq!(sandbox.run(package).code(0).json()["points"]["gpu"], 30.0);
    std::fs::create_dir(sandbox.path("results")).unwrap();
    let score = |student: &str| {
        let job = "__autograde package/question/tests/job";
        sandbox.run(&format!("{job} class/{student} --results results/{student}.json")).code(0);
        let results: Value = serde_json::from_str(&sandbox.read(&format!("results/{student}.json"))).unwrap();
        (30.0 * results["score"].as_f64().unwrap()).round()
    };
    assert_eq!(["ada", "bo"].map(score), [30.0, 20.0]);
}
