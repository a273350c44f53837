//! `--slurm`, on a cluster of three nodes.

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::PermissionsExt;

use assert_cmd::assert::OutputAssertExt;

use super::Cluster;
use super::ranks::{tree, tree_after, with_small_lab};
use crate::class::{GRADE, classroom, five_students, right_after, verdicts};
use crate::support::{AssertExt, Background, Sandbox, skip, wait_until};

const HOSTS: [&str; 4] = ["login", "n1", "n2", "n3"];

fn start(sandbox: Sandbox) -> Option<Cluster> {
    if std::env::var_os("PARLAB_TEST_SLURM").is_none() {
        skip("PARLAB_TEST_SLURM is not set; see .ci/slurm.sh");
        return None;
    }
    let cluster = Cluster::start(sandbox, &HOSTS)?;
    cluster.script("slurm.sh", "start").args(HOSTS).assert().success();
    Some(cluster)
}

#[test]
fn a_class_in_every_language_gets_its_local_marks_though_one_node_dies_and_one_is_drained() {
    let Some(cluster) = start(classroom()) else { return };
    let sandbox = &cluster.sandbox;
    five_students(sandbox);
    sandbox.copy("labs/sobel/solution/openmp-01-plain/cpu.c", "class/in-c/cpu.c");
    sandbox.copy("labs/sobel/solution/openmp-01-plain/cpu.c", "class/in-cpp/cpu.cpp");
    // Each of these holds a task for as long as a file exists. There is one for each node.
    let hold = sandbox.path("hold");
    for number in 1..=3 {
        let waiting = format!(
            "while std::path::Path::new({hold:?}).exists() {{ std::thread::sleep(std::time::Duration::from_millis(2{number})) }}"
        );
        sandbox.write(&format!("class/waiting-{number}/cpu.rs"), right_after(&waiting));
    }
    sandbox.edit("sobel/lab.toml", "tolerance =", "limits = { case_seconds = 900 }\ntolerance =");
    // A confined solution has a user of its own, who must be able to see that file.
    fs::set_permissions(sandbox.path(""), fs::Permissions::from_mode(0o755)).unwrap();
    sandbox
        .write("course.toml", "format = 1\nseed = 1\n[slurm]\nper_task = 1\noptions = [\"--no-requeue\"]\n");
    let local = sandbox.run(&format!("{GRADE} --json")).code(0).json();

    sandbox.write("hold", "");
    let grade = "parlab class grade class --lab ./sobel --track cpu --correctness-only --course course.toml --out spread --slurm --json";
    let mut run = Background::start(&mut cluster.on("login", grade));
    let running = || {
        BTreeSet::from_iter(
            cluster.run("squeue --noheader --array --format=%T,%N").stdout_text().lines().map(str::to_owned),
        )
    };
    let everywhere = BTreeSet::from(["RUNNING,n1", "RUNNING,n2", "RUNNING,n3"].map(str::to_owned));
    let has_the_rest = || {
        fs::read_dir(sandbox.path("spread/private/results")).is_ok_and(|results| {
            results.flatten().filter(|file| file.path().extension().is_some()).count() >= 7
        })
    };
    run.wait_until("each node holds a task", |_| has_the_rest() && running() == everywhere);
    cluster.cut_power("n1");
    cluster.run("scontrol update NodeName=n2 State=DRAIN Reason=repairs").code(0);
    fs::remove_file(hold).unwrap();
    wait_until("Slurm finds the node dead", || !running().contains("RUNNING,n1"));
    let ran = run.finish().code(0);
    assert!(ran.stderr_text().contains("1 task was cancelled, pre-empted or lost"), "{}", ran.stderr_text());
    assert_eq!(verdicts(&ran.json()), verdicts(&local));
    assert_eq!(sandbox.read("spread/grades.csv"), sandbox.read("out/grades.csv"));

    for (student, host_code) in [("in-cuda", "cuda-01-plain/gpu.cu"), ("in-rust", "../stub/gpu.rs")] {
        let name = host_code.rsplit('/').next().unwrap();
        sandbox.copy(&format!("labs/sobel/solution/{host_code}"), &format!("kernels/{student}/{name}"));
        sandbox.copy("labs/sobel/solution/01-plain/kernel.cu", &format!("kernels/{student}/kernel.cu"));
    }
    let class =
        cluster.run("parlab class grade kernels --lab ./sobel --track gpu --out of-kernels --slurm --json");
    assert_eq!(verdicts(&class.code(0).json()), ["in-cuda passed", "in-rust passed"]);
}

#[test]
fn ranks_are_spread_over_the_nodes_of_a_job() {
    let Some(cluster) = start(with_small_lab(Sandbox::new())) else { return };
    let timing = &cluster
        .run("parlab grade cast --solution reference --slurm --nodes 2 --out report --json")
        .code(0)
        .track()["timing"];
    assert_eq!(timing["mpi"]["cluster"]["hosts"], serde_json::json!(["n1", "n2"]), "{timing}");

    let sandbox = &cluster.sandbox;
    sandbox
        .write("class/right/mpi.rs", tree())
        .write("class/crashing/mpi.rs", tree_after("assert!(world.rank() != 2);"));
    sandbox.write("course.toml", "format = 1\nseed = 1\n[slurm]\nnodes = 3\n");
    let class = cluster.run("parlab class grade class --lab cast --course course.toml --out out --slurm --correctness-only --json").code(0).json();
    assert_eq!(verdicts(&class), ["crashing crashed", "right passed"]);
    assert!(sandbox.read("out/feedback/crashing.html").contains("rank 2 (on n3) died first"));
    assert_eq!(HOSTS.map(|host| cluster.ranks_on(host)), [0; 4]);
}

#[test]
fn a_node_that_lacks_a_library_is_at_fault_and_not_the_work() {
    let Some(cluster) = Cluster::start(classroom(), &["n1"]) else { return };
    cluster
        .sandbox
        .copy("labs/sobel/solution/openmp-01-plain", "work")
        .run("build ./sobel --dir work -o work.bundle")
        .code(0);
    cluster.hide_library("n1", "libgomp.so.1");
    let track = cluster.run("parlab check --bundle work.bundle --track cpu --json").code(3).track();
    assert!(
        track["message"].to_string().contains("n1, the program cannot be loaded")
            && track["message"].to_string().contains("libgomp"),
        "{track}"
    );
}
