//! `parlab diverge`.

use serde_json::json;

use crate::support::{AssertExt, Sandbox};

#[track_caller]
fn finds(sides: &str, verdict: &str, causes: &[&str]) {
    let found = Sandbox::new().run(&format!("diverge nbody {sides} --steps 20 --json")).code(0).json();
    assert_eq!((&found["verdict"], &found["causes"]), (&json!(verdict), &json!(causes)), "{sides}");
}

#[test]
fn plain_cpu_and_gpu_doubles_differ_by_fused_multiply_add_alone() {
    let sandbox = Sandbox::new();
    insta::assert_snapshot!(
        sandbox.run("diverge nbody plain:cpu:f64 plain:gpu:f64 --steps 20").code(0).stdout_text()
    );
    assert_eq!(sandbox.read("parlab-report/diverge.html").matches("class=\"chart\"").count(), 3);
    finds("plain:cpu plain:gpu:no-fma", "identical", &[]);
}

#[test]
fn each_other_cause_is_isolated() {
    finds("plain:f32 plain:f64", "rounding", &["precision"]);
    let reversed = Sandbox::plain_but("nbody", "cpu.rs", "zip(mass) {", "zip(mass).rev() {");
    let found = reversed.run("diverge nbody yours plain --steps 20 --json").code(0).json();
    assert_eq!(found["causes"], json!(["order-of-summation"]));
    let rsqrt = Sandbox::plain_but("nbody", "kernel.cu", "/ (r2 * sqrt(r2))", "* rsqrt(r2 * r2 * r2)");
    let found = rsqrt.run("diverge nbody cpu gpu:no-fma --precision f32 --steps 20 --json").code(0).json();
    assert_eq!(found["causes"], json!(["square-root"]));
}

#[test]
fn a_bug_is_not_called_rounding() {
    let ran = Sandbox::new().run("diverge nbody plain softening-not-squared --steps 20").code(1);
    insta::assert_snapshot!(ran.stdout_text());
}

#[test]
fn a_kernel_that_check_refuses_is_a_bug_even_where_its_numbers_are_right() {
    // The read lies in the slack after the array, where a card finds nothing amiss, and its value is not used.
    let stray = "if (mass[n] == 12345) return;\n    velocity[3 * i] +=";
    let sandbox = Sandbox::plain_but("nbody", "kernel.cu", "velocity[3 * i] +=", stray);
    let checked = sandbox.run("check nbody --track gpu --json").code(1);
    assert_eq!(checked.outcome(), "wrong: out-of-bounds");
    let found = sandbox.run("diverge nbody --steps 20 --json").code(1).json();
    assert_eq!((&found["verdict"], &found["sides"][0]["fault"]), (&json!("bug"), &json!(null)));
    assert_eq!(found["sides"][1]["fault"], checked.track()["message"]);
}

#[test]
fn it_runs_on_the_users_own_file_and_on_a_lab_without_steps() {
    let sandbox = Sandbox::new();
    sandbox.copy("datasets/nbody/figure-eight.txt", "eight.txt");
    let own =
        sandbox.run("diverge nbody f32 f64 --input eight.txt --steps 500 --dt 0.01 --json").code(0).json();
    assert_eq!((&own["input"], &own["first_difference"]["step"]), (&json!("3 bodies, 500 steps"), &json!(1)));
    assert_eq!(sandbox.run("diverge sobel plain truncation --json").code(1).json()["verdict"], "bug");
}

#[test]
fn a_lab_of_one_precision_is_compared_in_that() {
    let sandbox = Sandbox::new();
    assert_eq!(sandbox.run("diverge reduce baseline baseline --json").code(0).json()["verdict"], "identical");
    assert!(sandbox.run("diverge reduce f32 f64").code(2).error().contains("runs only in f32"));
}
