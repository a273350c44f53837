//! A generator or a checker that fails is the lab's fault, and a mistake in `lab.toml` names its line.

use super::{other_search, with_lab};
use crate::support::{AssertExt, edited};

#[test]
fn a_generator_or_checker_that_fails_is_the_labs_fault() {
    let mut said = String::new();
    for (lab, file, from, to) in [
        ("bfs-parents", "generator.rs", "for vertex in", "assert!(recipe.n < 9);\nfor vertex in"),
        (
            "bfs-parents",
            "generator.rs",
            "for vertex in",
            "while std::hint::black_box(true) {}\nfor vertex in",
        ),
        ("bfs-parents", "generator.rs", "vec![0]", "vec![0, 0]"),
        ("bfs-parents", "generator.rs", "rng: &mut Rng)", "rng: &mut Rng, _: u8)"),
        ("segment", "checker.c", "const int32_t *r =", "*(volatile int *)0 = 1;\nconst int32_t *r ="),
        (
            "segment",
            "checker.c",
            "const int32_t *r =",
            "for (volatile int ever = 1; ever;) {}\nconst int32_t *r =",
        ),
    ] {
        let sandbox = with_lab(lab);
        let limits = if to.contains("ever") || to.contains("while") {
            "generator_seconds = 0.3\nchecker_seconds = 0.3\n"
        } else {
            ""
        };
        sandbox.edit(&format!("{lab}/lab.toml"), "[tracks.cpu]", &format!("[limits]\n{limits}[tracks.cpu]"));
        let error = sandbox
            .edit(&format!("{lab}/{file}"), from, to)
            .run(&format!("check {lab} --solution baseline"))
            .code(2)
            .error();
        said += &format!("{}\n", error.lines().next().unwrap());
    }
    insta::assert_snapshot!(said);
}

#[test]
fn a_checker_that_fails_on_one_students_answer_costs_nobody_a_mark() {
    let sandbox = with_lab("bfs-parents");
    let right = other_search(&sandbox);
    sandbox.write("class/right/cpu.rs", &right);
    sandbox.write("class/wild/cpu.rs", edited(&right, "parent[v] = u as i32", "parent[v] = 1 << 30"));
    sandbox.write("class/wrong/cpu.rs", edited(&right, "parent[v] = u as i32", "parent[v] = parent[u]"));
    let checker = sandbox.read("bfs-parents/checker.rs");
    sandbox
        .edit("bfs-parents/checker.rs", "let ends =", "assert!(parent < 1 << 30);\nlet ends =")
        .fix_seed("results");
    let grade = "class grade class --lab bfs-parents --out results --correctness-only --json";
    let students = sandbox.run(grade).code(3).json()["students"].clone();
    let verdicts = |students: &serde_json::Value| {
        [0, 1, 2].map(|at| students[at]["tracks"][0]["verdict"].as_str().unwrap_or("none").to_owned())
    };
    assert_eq!([&verdicts(&students)[0], &verdicts(&students)[2]], ["passed", "wrong"], "{students}");
    assert!(
        students[1]["mark"].is_null() && students[1]["no_mark"].to_string().contains("the lab's own fault"),
        "{}",
        students[1]
    );

    let students =
        sandbox.write("bfs-parents/checker.rs", checker).run(grade).code(0).json()["students"].clone();
    assert_eq!(verdicts(&students), ["passed", "wrong", "wrong"]);
}

#[test]
fn a_key_that_makes_no_sense_names_its_line() {
    let mut said = String::new();
    for (lab, from, to) in [
        ("bfs-parents", r#""targets", "source"]"#, r#""target"]"#),
        ("bfs-parents", r#"judges = ["parent"]"#, r#"judges = ["starts"]"#),
        ("bfs-parents", r#"graph = "path""#, r#"graph = "ring""#),
        ("bfs-parents", r#"type = "u64""#, r#"type = "long""#),
        ("spmv", "file(x.csv)", "file(y.csv)"),
        ("spmv", "file(x.csv)", "file(../x.csv)"),
        ("repeats", r#""returned""#, r#""n""#),
        ("repeats", "integers(0, 3)", "integers(0, m - 1)"),
        ("repeats", r#"order = "any""#, r#"on = "all""#),
        ("bucket-sort", "[tracks.mpi]", "[tracks.cpu]\nfiles = ['cpu.rs']\npoints = {}\n[tracks.mpi]"),
    ] {
        said += &with_lab(lab)
            .edit(&format!("{lab}/lab.toml"), from, to)
            .run(&format!("list {lab}"))
            .code(2)
            .error();
    }
    insta::assert_snapshot!(said);
}
