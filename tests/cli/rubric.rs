//! What the rubric gives to sequential work, to near misses and to work that does nothing, and how it says so.

use serde_json::Value;

use crate::class::{graded, student};
use crate::support::{AssertExt, Sandbox, edited, shipped};

const SIGNATURE: &str = "pub fn sobel(input: &[u8], output: &mut [u8], width: usize, height: usize)";

const SMALL_LAB: &str = r#"
format = 1
kind = "sobel"
title = "Small edges"
case = [
    { name = "one-pixel", input = { width = 1, height = 1 } },
    { name = "primes", input = { width = 17, height = 5 } },
    { name = "wide", input = { width = 300, height = 7 } },
]

[tracks.cpu]
files = ["cpu.rs"]
points = { correct = 20, parallel = 10, groups = [{ name = "narrow", cases = ["primes"], points = 5 }] }
"#;

fn small_lab() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.copy("labs/sobel/stub", "edges/stub").write("edges/lab.toml", SMALL_LAB);
    sandbox.copy("labs/sobel/solution/01-plain/cpu.rs", "edges/solution/01-plain/cpu.rs");
    sandbox
}

/// Right only in the first 256 columns.
fn narrow() -> String {
    edited(&shipped("labs/sobel/solution/01-plain/cpu.rs"), "row.iter_mut()", "row.iter_mut().take(256)")
}

fn mark(class: &Value, id: &str) -> f64 {
    student(class, id)["mark"].as_f64().unwrap()
}

#[test]
fn sequential_work_and_a_near_miss_lie_between_parallel_work_and_no_work() {
    let sandbox = Sandbox::new();
    sandbox.copy("tests/marks/sobel", "class").fix_seed("out");
    for (id, body) in [("constant", "output.fill(255);"), ("copy", "output.copy_from_slice(input);")] {
        sandbox.write(&format!("class/{id}/cpu.rs"), format!("{SIGNATURE} {{ {body} }}"));
    }
    let class = graded(&sandbox, "class grade class --lab sobel --track cpu --correctness-only --out out");
    assert_eq!(class["out_of"], 40.0);
    let marks = ["plain", "seq", "seqvec", "constant", "copy"].map(|id| mark(&class, id));
    assert_eq!(marks, [40.0, 25.0, 25.0, 0.0, 0.0]);
    assert!((10.0..12.5).contains(&mark(&class, "near")), "{}", mark(&class, "near"));
    assert!(sandbox.read("out/feedback/seq.html").contains("is a parallelism of 1"));
}

#[test]
fn one_cuda_thread_is_far_from_a_tree() {
    let sandbox = Sandbox::new();
    sandbox.copy("tests/marks/reduce", "class").fix_seed("out");
    let class = graded(&sandbox, "class grade class --lab reduce --track gpu --correctness-only --out out");
    let short = |id| class["out_of"].as_f64().unwrap() - mark(&class, id);
    assert_eq!(["tree", "atomic", "one-thread"].map(short), [0.0, 0.0, 15.0]);
}

#[test]
fn failing_work_is_told_how_its_points_were_reached() {
    let sandbox = small_lab();
    sandbox.write("mine/cpu.rs", narrow());
    let said = sandbox.run("grade ./edges --dir mine --seed 1 --out report").code(1).stdout_text();
    insta::assert_snapshot!(said[said.find("Points for correct").unwrap()..]);
    let page = sandbox.read("report/report.html");
    assert!(
        page.contains("Partial credit, case by case")
            && page.contains("<td>wide</td><td data-label=\"values right\">85."),
        "{page}"
    );
}

#[test]
fn a_course_gives_points_to_hidden_cases_and_shows_none_of_them() {
    let sandbox = small_lab();
    sandbox.write("class/ada/cpu.rs", narrow());
    let course = r#"
        format = 1
        seed = 1
        hidden = [{ name = "slim", input = { width = 77, height = 3 } }, { name = "broad", input = { width = 512, height = 3 } }]
        points.cpu.groups = [{ name = "a", cases = ["slim"], points = 4 }, { name = "b", cases = ["broad"], points = 4 }]
    "#;
    let grade = "class grade class --lab ./edges --correctness-only --out out";
    let class = graded(sandbox.write("out/course.toml", course), grade);
    let earned =
        |part: usize| student(&class, "ada")["tracks"][0]["score"]["parts"][part]["earned"].as_f64().unwrap();
    assert!(earned(1) == 4.0 && (0.5..1.0).contains(&earned(2)), "{class:#}");
    let page = sandbox.read("out/feedback/ada.html");
    assert!(page.contains("<td>wide</td>") && !page.contains("slim") && !page.contains("broad"));

    let error = sandbox.edit("out/course.toml", "[\"slim\"]", "[\"slin\"]").run(grade).code(2).error();
    assert!(error.contains("`slin`, which is no case; did you mean `slim`?"), "{error}");
}

#[test]
fn a_course_file_that_drops_speed_keeps_the_points_for_parallel() {
    let sandbox = Sandbox::new();
    sandbox
        .copy("tests/marks/sobel/seq", "class/seq")
        .write("out/course.toml", "format = 1\npoints.cpu.speed = 0\n");
    let class = graded(&sandbox, "class grade class --lab sobel --track cpu --correctness-only --out out");
    assert_eq!((mark(&class, "seq"), &class["out_of"]), (25.0, &40.0.into()));
}

#[test]
fn each_scored_input_is_timed_and_has_its_chart() {
    let sandbox = small_lab();
    let timing = r#"
        [tracks.cpu.timing]
        par = "01-plain"
        scored = { width = 512, height = 512 }
        also_scored = [{ width = 16, height = 9000 }]
        sample_seconds = 0.1
    "#;
    sandbox.write("edges/lab.toml", edited(SMALL_LAB, "parallel = 10", "speed = 10") + timing);
    let track = sandbox.run("grade ./edges --solution 01-plain --out report --json").code(0).track();
    assert_eq!(track["timing"]["also_scored"][0], "16 x 9,000 pixels");
    assert!(sandbox.read("report/edges-cpu-ladder.svg").contains("512 x 512"));
    assert!(sandbox.read("report/edges-cpu-ladder-2.svg").contains("16 x 9,000"));
}

#[test]
fn a_finished_part_earns_its_points_beside_a_todo() {
    let sandbox = Sandbox::new();
    let sums = "let mut sum = 0_u32; for (to, value) in sums.iter_mut().zip(values) { sum = sum.wrapping_add(*value); *to = sum }";
    sandbox.copy("labs/scan/stub/cpu.rs", "work/cpu.rs").edit(
        "work/cpu.rs",
        "let _ = (values, sums);\n    todo!()",
        sums,
    );
    sandbox.edit("work/cpu.rs", "    0\n", "    todo!()\n");
    let track = sandbox.run("grade scan --dir work --track cpu --json").code(1).track();
    let part = &track["score"]["parts"][1];
    assert_eq!([&track["verdict"], &part["name"]], ["not_started", "part-1"]);
    assert_eq!(part["earned"], 12.0);
}
