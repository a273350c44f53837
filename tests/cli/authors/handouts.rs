//! A handout runs the author's code without holding its source.

use std::io::Read;
use std::path::Path;

use assert_cmd::assert::{Assert, OutputAssertExt};

use super::{other_search, with_lab};
use crate::support::{AssertExt, Sandbox, edited};

/// All that lies below `path` as text, with zip files unpacked.
fn contents(path: &Path) -> String {
    if path.is_dir() {
        return std::fs::read_dir(path).unwrap().map(|entry| contents(&entry.unwrap().path())).collect();
    }
    let mut bytes = std::fs::read(path).unwrap();
    if let Ok(mut archive) = zip::ZipArchive::new(std::fs::File::open(path).unwrap()) {
        (0..archive.len()).for_each(|at| _ = archive.by_index(at).unwrap().read_to_end(&mut bytes).unwrap());
    }
    String::from_utf8_lossy(&bytes).into_owned()
}

fn as_student(sandbox: &Sandbox, lab: &str, arguments: &str) -> Assert {
    sandbox.command(arguments).current_dir(sandbox.path(&format!("handout/{lab}"))).assert()
}

fn programs(sandbox: &Sandbox) -> std::path::PathBuf {
    sandbox.path("handout/.parlab/labs/bfs-parents/programs")
}

#[test]
fn a_default_handout_takes_any_right_answer_and_times_it_with_no_source_in_it() {
    let sandbox = with_lab("bfs-parents");
    sandbox.run("handout bfs-parents").code(0);
    let all = contents(&sandbox.path("handout"));
    assert!(all.contains("no edge leads to vertex"), "the programs were not unpacked");
    for line in ["queue.push_back(v)", "let busiest", "first_chunk()"] {
        assert!(!all.contains(line), "{line}");
    }

    let student = |arguments: &str| as_student(&sandbox, "bfs-parents", arguments);
    sandbox.write("handout/bfs-parents/cpu.rs", other_search(&sandbox));
    let timing = student("grade --json").code(0).track()["timing"].clone();
    assert!(
        timing["measurements"].as_array().unwrap().iter().any(|one| one["solution"] == "baseline"),
        "{timing}"
    );
    assert!(contents(&sandbox.path("handout/bfs-parents/parlab-report")).contains("<svg"));
    student("build -o ../../work.bundle").code(0);
    sandbox.run("check --bundle work.bundle").code(0);

    sandbox.edit("handout/bfs-parents/cpu.rs", "parent[v] = u as i32", "parent[v] = parent[u]");
    insta::assert_snapshot!(student("check").code(1).stdout_text());

    // On another kind of machine, what cannot be judged is not called wrong.
    std::fs::remove_dir_all(programs(&sandbox)).unwrap();
    sandbox.write("handout/bfs-parents/cpu.rs", other_search(&sandbox));
    assert!(student("check").code(3).error().contains("It may be right too"));
    sandbox.write("handout/bfs-parents/cpu.rs", sandbox.read("bfs-parents/baseline/cpu.rs"));
    assert!(student("grade --json").code(0).stdout_text().contains("only your course can time it"));
}

#[test]
fn a_public_checker_needs_no_program_and_other_machines_programs_go_along_while_they_are_current() {
    let sandbox = with_lab("bfs-parents");
    sandbox.edit("bfs-parents/lab.toml", "[problem.checker]", "[problem.checker]\npublic = true");
    let written =
        sandbox.run("lab build bfs-parents --json").code(0).json()["written"][0].as_str().unwrap().to_owned();
    std::fs::rename(
        sandbox.path(&format!("bfs-parents/{written}")),
        sandbox.path("bfs-parents/programs/other.zip"),
    )
    .unwrap();
    assert!(!sandbox.run("handout bfs-parents").code(0).stdout_text().contains("parlab lab build"));
    assert!(programs(&sandbox).join("other.zip").is_file());

    std::fs::remove_dir_all(programs(&sandbox)).unwrap();
    sandbox.write("handout/bfs-parents/cpu.rs", other_search(&sandbox));
    as_student(&sandbox, "bfs-parents", "check").code(0);

    sandbox.edit("bfs-parents/checker.rs", "no edge", "not one edge");
    assert!(
        sandbox
            .run("handout bfs-parents --out again")
            .code(0)
            .stdout_text()
            .contains("since the lab has changed")
    );
    assert!(!sandbox.path("again/.parlab/labs/bfs-parents/programs/other.zip").exists());
}

#[test]
fn a_kernel_gets_the_diagnosis_of_a_gpu_mistake_and_c_returns_its_length() {
    let sandbox = with_lab("repeats");
    sandbox.run("handout repeats --lang c").code(0);
    let body = "int i = blockIdx.x * blockDim.x + threadIdx.x; if (i % 256 && i + 1 < n && a[i] == a[i + 1]) found[atomicAdd(filled, 1)] = i; //";
    sandbox.edit("handout/repeats/gpu.cu", "// TODO", body);
    assert_eq!(
        as_student(&sandbox, "repeats", "check --track gpu --json").outcome(),
        "wrong: first-thread-idle"
    );

    let right = sandbox.read("repeats/variants/in-c/cpu.c");
    sandbox.write("handout/repeats/cpu.c", edited(&right, "return k", "return k + n + 1"));
    insta::assert_snapshot!(as_student(&sandbox, "repeats", "check --track cpu").code(1).stdout_text());
}
