//! `parlab selftest` proves such labs, and protects their authors.

use super::with_lab;
use crate::support::{AssertExt, Sandbox, skip};

fn faults(sandbox: &Sandbox, arguments: &str) -> String {
    let proof = sandbox.run(&format!("selftest {arguments} --json")).code(1).json();
    let faults = proof["labs"][0]["faults"].as_array().unwrap().iter();
    Vec::from_iter(faults.map(|fault| fault.as_str().unwrap())).join("\n")
}

#[test]
fn every_right_answer_passes_and_each_wrong_one_is_named() {
    for lab in ["bfs-parents", "segment", "spmv", "repeats"] {
        with_lab(lab).run(&format!("selftest {lab} --seeds 2")).code(0);
    }
}

#[test]
fn a_lab_on_ranks_deals_out_its_arrays_and_gathers_them() {
    let sandbox = with_lab("bucket-sort");
    let wrong = sandbox.run("check bucket-sort --solution own-largest --json");
    if wrong.outcome() == "skipped" {
        return skip("there is no MPI");
    }
    assert_eq!(wrong.outcome(), "wrong: own-largest");
    assert!(wrong.track()["message"].as_str().unwrap().contains("largest[0] on rank "));
    sandbox.run("selftest bucket-sort").code(0);
    let timing = &sandbox.run("grade bucket-sort --solution reference --json").code(0).track()["timing"];
    assert!(
        timing["measurements"].as_array().unwrap().iter().any(|one| one["solution"] == "baseline"),
        "{timing}"
    );
    for from in ["mpi-broadcast", "mpi-sobel"] {
        sandbox.run(&format!("lab new my-{from} --from {from}")).code(0);
        sandbox.run(&format!("selftest my-{from}")).code(0);
    }
}

#[test]
fn a_baseline_that_fails_its_oracle_gets_a_remedy_that_works_and_no_constant_passes() {
    let sandbox = with_lab("mandelbrot");
    let said = sandbox.run("selftest mandelbrot --track cpu").code(1).stdout_text();
    let said = said[said.find("Fault of the lab").unwrap()..].to_owned();
    insta::assert_snapshot!(said);

    sandbox.edit("mandelbrot/lab.toml", r#"role = "out""#, r#"role = "out", may_differ = 0.02"#);
    sandbox.run("selftest mandelbrot").code(0);
    let zeros = "use super::Real;\npub fn mandelbrot(counts: &mut [i32], _: usize, _: usize, _: usize, _: Real, _: Real, _: Real) { counts.fill(0) }";
    sandbox.write("zeros/cpu.rs", zeros).run("check mandelbrot --dir zeros --track cpu").code(1);
    // The share may differ, but may not be left unwritten.
    let baseline = sandbox.read("mandelbrot/baseline/cpu.rs");
    sandbox.write("gap/cpu.rs", baseline).edit(
        "gap/cpu.rs",
        "*count = k as i32;",
        "if i + j < 249 { *count = k as i32; }",
    );
    assert!(
        sandbox
            .run("check mandelbrot --dir gap --track cpu --json")
            .outcome()
            .starts_with("wrong: unwritten")
    );

    sandbox.edit("mandelbrot/lab.toml", "[tracks.cpu]", "[tolerance]\nabs = 2600\n\n[tracks.cpu]");
    assert!(
        faults(&sandbox, "mandelbrot --track cpu")
            .contains("is passed by a solution that only fills `counts` with 0")
    );
}

#[test]
fn a_rare_failure_of_the_baseline_is_found_on_later_seeds_and_at_the_timed_size() {
    let sandbox = with_lab("kmeans");
    let manifest = sandbox.read("kmeans/lab.toml");

    let fault = faults(
        sandbox.write("kmeans/lab.toml", with_only_first_case(&manifest).replace("n = 7,", "n = 70,")),
        "kmeans",
    );
    assert!(fault.contains("On the timed input") && !fault.contains("with seed 1,"), "{fault}");
    assert!(fault.contains("Give `label` the key `may_differ = 0.001`"), "{fault}");
}

/// Without the cases after the first, on which rounding might tip a label too.
fn with_only_first_case(manifest: &str) -> String {
    let (start, end) =
        (manifest.find("[[case]]\nname = \"medium\"").unwrap(), manifest.find("[diagnosis").unwrap());
    [&manifest[..start], &manifest[end..]].concat()
}

#[test]
fn what_a_baseline_leaves_unwritten_is_refused_and_held_against_nobody() {
    let sandbox = with_lab("repeats");
    let padded = |end: &str| {
        format!(
            "pub fn repeats(a: &[i64], found: &mut [u32], n: usize) {{ {end} (0..n - 1).filter(|&i| a[i] == a[i + 1]).zip(found).for_each(|(i, to)| *to = i as u32) }}"
        )
    };
    for folder in ["stub", "solution", "variants", "mistakes"] {
        std::fs::remove_dir_all(sandbox.path(&format!("repeats/{folder}"))).unwrap();
    }
    sandbox
        .edit("repeats/lab.toml", r#", length = "returned", order = "any""#, "")
        .write("repeats/baseline/cpu.rs", padded(""));
    sandbox.run("lab stub repeats").code(0);
    insta::assert_snapshot!(faults(&sandbox, "repeats --track cpu"));
    assert!(sandbox.run("handout repeats").code(2).error().contains("the baseline never writes found[0]"));
    sandbox
        .write("work/cpu.rs", padded("found.fill(0);"))
        .run("check repeats --dir work --track cpu")
        .code(0);
}

#[test]
fn a_checker_that_junk_crashes_or_passes_and_a_generator_that_varies_are_refused() {
    let mut said = String::new();
    for (file, from, to) in [
        (
            "checker.rs",
            "if level <= 0 && parent ==",
            "if got.distance[parent.max(0) as usize] < -1 || level <= 0 && parent ==",
        ),
        ("checker.rs", "if level <= 0 && parent == expected.parent[vertex]", "if parent < 0 || level == 0"),
        (
            "generator.rs",
            "for vertex in",
            "rng.0 ^= std::time::UNIX_EPOCH.elapsed().unwrap().as_nanos() as u64;\nfor vertex in",
        ),
    ] {
        let sandbox = with_lab("bfs-parents");
        for folder in ["solution", "variants", "mistakes"] {
            std::fs::remove_dir_all(sandbox.path(&format!("bfs-parents/{folder}"))).unwrap();
        }
        said += &(faults(sandbox.edit(&format!("bfs-parents/{file}"), from, to), "bfs-parents") + "\n\n");
    }
    insta::assert_snapshot!(said);
}
