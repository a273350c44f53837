//! The mpi track. `.ci/run` installs Open MPI; without an MPI, the tests that need one are skipped.

use std::process::Command;

use assert_cmd::assert::OutputAssertExt;
use serde_json::json;

use crate::cluster::Slurm;
use crate::support::{AssertExt, Background, Sandbox, edited, repository, shipped, skip, wait_until};

pub const LINEAR: &str = "labs/mpi-broadcast/solution/01-linear/mpi.rs";
const SOLUTION: &str = "mpi-broadcast/mpi.rs";

/// Misbehaves as `FAULT` says, so that one build serves many tests. Each rank leaves its process id in
/// the folder `PIDS`.
const FAULT_INJECTION: &str = r#"
    if let Some(folder) = std::env::var_os("PIDS") {
        std::fs::write(std::path::Path::new(&folder).join(std::process::id().to_string()), "").unwrap();
    }
    match (std::env::var("FAULT").unwrap_or_default().as_str(), world.rank()) {
        ("print", _) => println!("of {}", world.size()),
        ("panic", 2) => buffer[buffer.len() * 1000 / buffer.len()] = 0,
        ("segv", 2) => unsafe { std::ptr::without_provenance_mut::<u8>(8).write_volatile(0) },
        ("exit", 2) => std::process::exit(0),
        ("abort", 2) => world.abort(7),
        ("spin", 2) => loop { std::thread::sleep(std::time::Duration::from_millis(10)) },
        ("slow", 0) => std::thread::sleep(std::time::Duration::from_millis(1500)),
        ("flood", 2) => loop { println!("{:1000}", "") },
        ("world", 2) => SimpleCommunicator::world().barrier(),
        ("thread", 2) => std::thread::spawn(|| SimpleCommunicator::self_comm().barrier()).join().unwrap(),
        _ => {}
    }
    if world.rank() == root {"#;

pub fn has_mpi() -> bool {
    let found = ["mpicc", "mpirun"].iter().all(|tool| Command::new(tool).arg("--version").output().is_ok());
    if !found {
        skip("MPI is not installed");
    }
    found
}

pub fn student(source: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.run("init . mpi-broadcast").code(0);
    sandbox.write(SOLUTION, source);
    std::fs::create_dir(sandbox.path("pids")).unwrap();
    sandbox
}

fn misbehaving() -> Sandbox {
    student(&edited(&shipped(LINEAR), "\n    if world.rank() == root {", FAULT_INJECTION))
}

fn check(sandbox: &Sandbox, lab: &str, fault: &str) -> Command {
    let mut command = sandbox.command(&format!("check {lab} --case three-ranks --json"));
    command.env("FAULT", fault).env("PIDS", sandbox.path("pids"));
    command
}

/// Each rank that has run, and whether it still does. One that only waits to be reaped does not.
fn ranks_alive(sandbox: &Sandbox) -> Vec<bool> {
    let is_alive = |entry: std::io::Result<std::fs::DirEntry>| {
        let state = Command::new("ps")
            .args(["-o", "stat=", "-p"])
            .arg(entry.unwrap().file_name())
            .assert()
            .stdout_text();
        !state.trim().is_empty() && !state.contains('Z')
    };
    std::fs::read_dir(sandbox.path("pids")).unwrap().map(is_alive).collect()
}

/// The broadcast lab in `lab/mpi-broadcast`, with its first rung alone and a `lab.toml` that `change` has edited.
fn own_lab(sandbox: &Sandbox, change: impl Fn(&str) -> String) -> &'static str {
    for part in ["stub", "solution/01-linear"] {
        sandbox.copy(&format!("labs/mpi-broadcast/{part}"), &format!("lab/mpi-broadcast/{part}"));
    }
    sandbox.write("lab/mpi-broadcast/lab.toml", change(&shipped("labs/mpi-broadcast/lab.toml")));
    "lab/mpi-broadcast"
}

#[test]
fn without_mpi_the_labs_are_skipped_with_the_install_command() {
    let sandbox = student(&shipped(LINEAR));
    let without = |arguments: &str| {
        sandbox.command(arguments).env("PATH", sandbox.path("pids")).env_remove("MPICC").assert()
    };
    let track = without("grade --seed 1 --json").code(0).track();
    assert_eq!((&track["verdict"], &track["score"]["withheld"]), (&json!("skipped"), &json!(100.0)));
    assert!(track["message"].as_str().unwrap().contains("install it with `"), "{track}");
    without("check --track mpi").code(3);
}

#[test]
fn the_other_labs_of_a_students_folder_do_not_depend_on_mpi() {
    let sandbox = Sandbox::new();
    sandbox.run("init . sobel mpi-sobel").code(0);
    let packages = |folder: &str| {
        let mut cargo = Command::new(env!("CARGO"));
        cargo
            .args(["metadata", "--no-deps", "--offline", "--format-version=1"])
            .current_dir(sandbox.path(folder));
        cargo.assert().code(0).stdout_text()
    };
    let needs_mpi = |folder| packages(folder).contains(r#""name":"mpi""#);
    assert_eq!(["", "sobel", "mpi-sobel"].map(needs_mpi), [false, false, true]);
}

#[test]
fn a_deadlock_names_each_ranks_call_and_line_and_a_wrong_answer_shows_its_values() {
    if !has_mpi() {
        return;
    }
    let shown = [
        "mpi-sobel --solution both-send-first --case three-rows-over",
        "mpi-sobel --solution idle-rank-returns --case fewer-rows-than-ranks",
        "mpi-sobel --solution complex-as-reals",
        "mpi-sobel --solution no-halo",
        "mpi-broadcast --solution rounds-rounded-down",
    ];
    let shown = shown.map(|which| Sandbox::new().run(&format!("check {which}")).code(1).stdout_text());
    // Libraries differ in which of two equal datatypes they name.
    insta::assert_snapshot!(shown.join("\n").replace("MPI_C_FLOAT_COMPLEX", "MPI_C_COMPLEX"));
}

#[test]
fn the_rank_that_died_is_named_with_its_cause_and_no_rank_outlives_its_case() {
    if !has_mpi() {
        return;
    }
    let sandbox = misbehaving();
    let outcome = |fault| {
        let ran = check(&sandbox, "mpi-broadcast", fault).assert().code(1);
        assert!(!ranks_alive(&sandbox).contains(&true), "{fault}");
        format!("{fault}: {}\n  {}\n", ran.outcome(), ran.track()["message"].as_str().unwrap())
    };
    insta::assert_snapshot!(
        ["panic", "segv", "exit", "abort", "flood", "world", "thread"].map(outcome).concat()
    );
    assert!(ranks_alive(&sandbox).len() >= 7);
}

#[test]
fn prints_come_with_their_rank_and_a_slow_rank_is_no_deadlock() {
    if !has_mpi() {
        return;
    }
    let sandbox = misbehaving();
    let track = check(&sandbox, "mpi-broadcast", "print").assert().code(0).track();
    assert_eq!(track["cases"][0]["printed"], "rank 0: of 3\nrank 1: of 3\nrank 2: of 3\n");
    check(&sandbox, "mpi-broadcast", "slow").assert().code(0);
}

#[test]
fn at_the_time_limit_the_rank_that_others_wait_for_is_told_from_them() {
    if !has_mpi() {
        return;
    }
    let sandbox = misbehaving();
    let lab = own_lab(&sandbox, |lab| edited(lab, "case_seconds = 20", "case_seconds = 4"));
    let ran = check(&sandbox, lab, "spin").assert().code(1);
    assert_eq!(ran.outcome(), "timed_out: endless-loop");
    insta::assert_snapshot!(ran.track()["message"].as_str().unwrap());
}

#[test]
fn no_rank_outlives_a_grader_that_is_killed() {
    if !has_mpi() {
        return;
    }
    let sandbox = misbehaving();
    let lab = own_lab(&sandbox, |lab| edited(lab, "case_seconds = 20", "case_seconds = 900"));
    let mut grader = Background::start(&mut check(&sandbox, lab, "spin"));
    grader.wait_until("three ranks start", |_| ranks_alive(&sandbox) == [true; 3]);
    grader.kill().interrupted();
    wait_until("every rank ends", || ranks_alive(&sandbox) == [false; 3]);
}

#[test]
fn a_launcher_that_hangs_or_fails_is_the_machines_fault() {
    if !has_mpi() {
        return;
    }
    let sandbox = misbehaving();
    for (script, seconds, said) in [
        ("exec sleep 600", "0.3", "after 0.3 s, 0 of 8 ranks were ready"),
        ("echo no slots; exit 1", "600", "It said: no slots"),
    ] {
        sandbox.script("launch", &format!("[ \"$1\" = --version ] && exit\n{script}"));
        let mut command = check(&sandbox, "mpi-broadcast", "");
        command.env("PARLAB_MPI_LAUNCHER", sandbox.path("launch")).env("PARLAB_MPI_START_SECONDS", seconds);
        let ran = command.assert().code(3);
        assert_eq!(ran.outcome(), "machine_fault");
        assert!(ran.track()["message"].as_str().unwrap().contains(said), "{ran:?}");
    }
}

#[test]
fn ranks_also_start_under_srun() {
    let Some(slurm) = Slurm::find().filter(|_| has_mpi()) else { return };
    let sandbox = Sandbox::new();
    let mut command = slurm.parlab(&sandbox, "check mpi-sobel --solution both-send-first --json");
    assert_eq!(command.env("PARLAB_MPI_LAUNCHER", "srun").assert().outcome(), "timed_out: both-send-first");
}

#[test]
fn a_photograph_on_three_ranks_equals_the_plain_labs_edges() {
    if !has_mpi() {
        return;
    }
    let sandbox = Sandbox::new();
    let photo = repository("datasets/photos/chelsea.png");
    for (lab, flags) in [("sobel", ""), ("mpi-sobel", "--ranks 3")] {
        sandbox.command(&format!("run {lab} -o {lab}.pgm {flags}")).arg(&photo).assert().code(0);
    }
    let read = |name| std::fs::read(sandbox.path(name)).unwrap();
    assert!(read("sobel.pgm") == read("mpi-sobel.pgm"));
}

#[test]
fn a_bundle_is_timed_and_plotted_beside_the_librarys_broadcast() {
    if !has_mpi() {
        return;
    }
    let sandbox = student(&shipped(LINEAR));
    let lab = own_lab(&sandbox, |lab| {
        // Timed ranks spin, and on a busy machine each message takes them a time slice.
        let lab = edited(lab, "case_seconds = 20", "case_seconds = 600");
        let (head, rest) = lab.split_once("[tracks.mpi.timing]").unwrap();
        let timing = "[tracks.mpi.timing]\npar = \"01-linear\"\nscored = { bytes = 300_000, ranks = 2 }\n\
                      sizes = [{ bytes = 1, ranks = 2 }, { bytes = 10_000, ranks = 2 }]\n";
        format!("{head}{timing}{}", &rest[rest.find("sample_seconds").unwrap()..])
    });
    sandbox.run(&format!("build {lab} -o mpi.bundle")).code(0);
    let mut grade = sandbox.command("grade --bundle mpi.bundle --seed 1 --json");
    grade.env("RUSTC", "none").env("MPICC", "none");
    let timing = &grade.assert().code(0).track()["timing"];
    assert_eq!(
        timing["mpi"]["sent"][0],
        json!({ "solution": "solution", "messages": 2, "most_bytes": 300_008 })
    );
    let is_baseline = |measured: &&serde_json::Value| measured["solution"] == "baseline";
    assert_eq!(timing["measurements"].as_array().unwrap().iter().filter(is_baseline).count(), 3);
    let plot = sandbox.read("parlab-report/mpi-broadcast-time.svg");
    assert!(["MPI_Bcast", "yours", "01-linear"].iter().all(|label| plot.contains(label)));
}

#[test]
fn a_class_is_graded_with_its_ranks_confined() {
    if !has_mpi() {
        return;
    }
    let sandbox = Sandbox::new();
    sandbox.write("secret.txt", "the answers").fix_seed("out");
    let listener = std::os::unix::net::UnixListener::bind(sandbox.path("socket")).unwrap();
    let secret = sandbox.path("secret.txt");
    let socket = sandbox.path("socket");
    let new = sandbox.path("new.txt");
    let attempts = [
        format!("std::fs::read({secret:?}).is_ok()"),
        format!("std::fs::write({new:?}, \"\").is_ok()"),
        format!("std::os::unix::net::UnixStream::connect({socket:?}).is_ok()"),
        "std::process::Command::new(\"/bin/sh\").args([\"-c\", \":\"]).status().is_ok()".to_owned(),
    ];
    // It is right only if an attempt succeeds.
    let start = format!(
        "\n    if ![{}].contains(&true) {{ return; }}\n    if world.rank() == root {{",
        attempts.join(", ")
    );
    sandbox.write("class/prying/mpi.rs", edited(&shipped(LINEAR), "\n    if world.rank() == root {", &start));
    sandbox.write("class/right/mpi.rs", shipped(LINEAR));
    sandbox.write("class/stuck/mpi.rs", edited(&shipped(LINEAR), "into(length)", "into_with_tag(length, 1)"));
    let ran =
        sandbox.run("class grade class --lab mpi-broadcast --out out --correctness-only --unconfined --json");
    let class = ran.code(0).json();
    if !["landlock", "seccomp"]
        .iter()
        .all(|&layer| class["confinement"].as_array().unwrap().contains(&layer.into()))
    {
        return skip("this kernel lacks Landlock or seccomp");
    }
    let diagnoses: Vec<_> = class["students"]
        .as_array()
        .unwrap()
        .iter()
        .map(|student| &student["tracks"][0]["diagnosis"])
        .collect();
    assert_eq!(diagnoses, [&json!("nothing-sent"), &json!(null), &json!("tag-mismatch")], "{class}");
    assert_eq!(class["students"][1]["tracks"][0]["verdict"], "passed");
    listener.set_nonblocking(true).unwrap();
    assert!(listener.accept().is_err() && !new.exists());
    sandbox.run("check mpi-broadcast --dir class/prying --case one-byte").code(0);
}

#[test]
fn an_overflow_inside_the_standard_library_has_its_line_on_a_confined_rank_too() {
    if !has_mpi() {
        return;
    }
    let start = "\n    if world.rank() == root {";
    let source = edited(
        &shipped(LINEAR),
        start,
        &format!("\n    if (15 + world.size() as u8).pow(2) < 99 {{ return; }}{start}"),
    );
    let line = source.lines().position(|line| line.contains(".pow(")).unwrap() + 1;
    let ran = student(&source).run("check mpi-broadcast --case one-byte --confined --json").code(1);
    let message = ran.track()["message"].to_string();
    assert!(message.contains(&format!("mpi.rs:{line}: attempt to ")), "{message}");
}

#[test]
fn a_layout_that_cannot_be_run_is_refused_with_its_line() {
    let sandbox = Sandbox::new();
    let refusal = |(from, to): (&str, &str)| {
        let lab = own_lab(&sandbox, |lab| edited(lab, from, to));
        sandbox.run(&format!("list {lab}")).code(2).error()
    };
    let edits =
        [("ranks = 4, root = 3", "ranks = 4, root = 4"), ("ranks = 1 ", "ranks = 0 "), ("repeats", "repeat")];
    insta::assert_snapshot!(edits.map(refusal).concat());
}
