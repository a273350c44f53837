//! Techniques that a lab requires.

use crate::mpi::has_mpi;
use crate::support::{AssertExt, Sandbox, edited, shipped};

/// A copy of a built-in lab with its first `cases` alone, whose `track` requires `techniques`.
fn requiring(lab: &str, cases: usize, track: &str, techniques: &[&str]) -> Sandbox {
    let sandbox = Sandbox::new();
    let manifest = shipped(&format!("labs/{lab}/lab.toml"));
    let end = manifest.match_indices("[[case]]").nth(cases).map_or(manifest.len(), |(at, _)| at);
    let table = format!("[tracks.{track}]\n");
    let manifest = edited(&manifest[..end], &table, &format!("{table}require = {techniques:?}\n"));
    sandbox.copy(&format!("labs/{lab}"), "lab").write("lab/lab.toml", manifest);
    sandbox
}

/// What `check` holds against a solution, or `passed`.
fn judged(sandbox: &Sandbox, arguments: &str) -> String {
    let track = sandbox.run(&format!("check ./lab {arguments} --json")).track();
    if track["verdict"] == "passed" {
        return "passed".to_owned();
    }
    assert_eq!(track["diagnosis"], "requirement-not-met", "{track:#}");
    track["message"].as_str().unwrap().rsplit_once(", and ").unwrap().1.to_owned()
}

#[test]
fn threads_are_judged_by_what_they_do() {
    for (technique, expected) in [
        ("one-thread", ["passed", "several threads work at once."]),
        ("several-threads", ["one thread does nearly all of the work alone.", "passed"]),
    ] {
        let sandbox = requiring("sobel", 14, "cpu", &[technique]);
        sandbox.copy("tests/marks/sobel", "class");
        assert_eq!(
            ["seq", "plain"].map(|id| judged(&sandbox, &format!("--dir class/{id} --track cpu"))),
            expected
        );
    }
}

#[test]
fn a_library_is_judged_by_what_is_linked_and_check_says_what_is_required() {
    let sandbox = requiring("reduce", 13, "cpu", &["no-library-sort", "no-rayon"]);
    let with = |body: &str| {
        let own = "fn sort(values: &[f32]) -> f64 { values.iter().map(|&value| f64::from(value)).sum() }";
        sandbox.write(
            "mine/cpu.rs",
            format!("{own}\npub fn reduce(values: &[f32], total: &mut [f32]) {{ {body} }}"),
        );
        judged(&sandbox, "--dir mine --track cpu")
    };
    assert_eq!(with("/* No sort_unstable, no rayon::join. */ total[0] = sort(values) as f32;"), "passed");
    let said = sandbox.run("check ./lab --dir mine --track cpu").code(0).stdout_text();
    assert!(said.contains("This track requires no library sort and no rayon."), "{said}");
    assert_eq!(with("total[0] = rayon::join(|| sort(values), || ()).0 as f32;"), "it uses `rayon`.");
    let sorted =
        "let mut all = values.to_vec(); all.sort_unstable_by(f32::total_cmp); total[0] = sort(&all) as f32;";
    assert_eq!(with(sorted), "it uses `sort_unstable_by`.");
    let graded = sandbox.run("grade ./lab --dir mine --track cpu --seed 1").code(1).stdout_text();
    insta::assert_snapshot!(graded);
}

#[test]
fn kernels_are_judged_on_the_simulator() {
    let sandbox = requiring("reduce", 9, "gpu", &["shared-memory"]);
    assert_eq!(judged(&sandbox, "--solution 02-shared-tree --track gpu"), "passed");
    assert!(judged(&sandbox, "--solution 01-plain --track gpu").starts_with("no kernel reads any"));
    sandbox.edit("lab/lab.toml", "\"shared-memory\"", "\"no-atomics\"");
    assert_eq!(judged(&sandbox, "--solution 01-plain --track gpu"), "a kernel uses one.");

    let sandbox = requiring("sobel-batch", 99, "gpu", &["pinned-memory", "streams"]);
    assert_eq!(
        ["03-groups", "04-pinned", "05-streams"]
            .map(|rung| judged(&sandbox, &format!("--solution {rung} --track gpu"))),
        ["no copy is of pinned memory.", "all of its copies and kernels are on one.", "passed"]
    );
}

#[test]
fn a_collective_call_is_seen() {
    if has_mpi() {
        let sandbox = requiring("mpi-sobel", 1, "mpi", &["no-collectives"]);
        assert_eq!(judged(&sandbox, "--solution 01-plain"), "it calls MPI_Scatterv.");
    }
}

#[test]
fn a_technique_of_another_track_is_refused() {
    let error = requiring("reduce", 99, "cpu", &["shared-memory"]).run("list ./lab").code(2).error();
    assert!(error.contains("only the gpu track can require shared memory"), "{error}");
}
