//! `parlab doctor --slurm` on the real Slurm, and on several kinds of node, played by two scripts.

use assert_cmd::assert::OutputAssertExt;
use insta::assert_snapshot;

use super::Node;
use crate::support::{AssertExt, Sandbox};

const SINFO: &str = "echo 'lab*|8|gpu:1|5:00|busy|allocated|none
long|8|(null)|infinite|cpu|idle|none
lab*|8|(null)|5:00|cpu|idle|none
lab*|8|gpu:2|5:00|down|drained*|fan broken
lab*|8|gpu:a100:1(S:0,1),gpu:v100:1,shard:8|5:00|good|mixed|none
lab*|8|gpu:2|5:00|half|idle|none
lab*|8|gpu:1|5:00|nolib|idle|none
lab*|8|(null)|5:00|nomount|idle|none'";

const SRUN: &str = r#"echo "$*" >> jobs
case "$*" in
*=busy*) echo 'srun: error: Unable to allocate resources: Requested nodes are busy' >&2; exit 1 ;;
*=nomount*) echo 'srun: job 7 queued' >&2; echo 'slurmstepd: error: execve(): No such file or directory' >&2; exit 2 ;;
*=cpu*) export CUDA_VISIBLE_DEVICES= ;;
*=good*) export CUDA_VISIBLE_DEVICES=0,1 ;;
*=half*) export CUDA_VISIBLE_DEVICES=2,3 ;;
*=nolib*) export LD_LIBRARY_PATH="$PWD/stubs" ;;
esac
while [ "${1#--}" != "$1" ]; do shift; done
echo 'srun: job 8 has been allocated resources' >&2
"$@" || { echo 'srun: error: task 0: Exited with exit code 3' >&2; exit 3; }"#;

#[test]
fn every_node_gets_a_row_and_every_problem_its_fix() {
    let node = Node::new(Sandbox::new(), "cards=4 card3=wrong");
    node.install("sinfo", SINFO).install("srun", SRUN);
    node.0.write("stubs/libcuda.so", std::fs::read(node.0.path("driver/libcuda.so")).unwrap());
    node.0.write("stubs/libcuda.plan", "init=34");
    let document = node.bare_command("doctor --slurm --account cs101 --json").assert().code(3).json();
    let line = |node: &serde_json::Value| {
        let problems = node["problems"].as_array().unwrap().iter();
        let of_note = problems.filter(|check| check["name"] != "timing" && check["name"] != "confinement");
        let names: Vec<_> =
            of_note.map(|check| format!(" {} {}", check["status"], check["diagnosis"])).collect();
        format!("{} with {} in {}:{}", node["node"], node["gpus"], node["partition"], names.concat())
            .replace('"', "")
    };
    assert_snapshot!(document["nodes"].as_array().unwrap().iter().map(line).collect::<Vec<_>>().join("\n"));
    let jobs = node.0.read("jobs");
    let good = jobs.lines().find(|job| job.contains("--nodelist=good")).unwrap();
    assert!(
        ["--gres=gpu:2", "--account=cs101", "--time=5", "--cards=2"].iter().all(|flag| good.contains(flag)),
        "{good}"
    );
    assert!(!jobs.contains("=down"));

    let page = node.bare_command("doctor --slurm").assert().code(3).stdout_text();
    let row = page.lines().find(|row| row.starts_with("half ")).unwrap();
    assert!(
        ["FAULT", "1 of 2 (Stand-in)", "card-answers-wrongly"].iter().all(|cell| row.contains(cell)),
        "{page}"
    );
    assert!(page.contains("(fan broken)") && page.contains("execve()"), "{page}");
    assert!(node.bare_command("doctor --slurm --partition none").assert().code(2).error().contains("`none`"));
    assert!(
        node.remove("bin/sinfo")
            .bare_command("doctor --slurm")
            .assert()
            .code(3)
            .error()
            .contains("login node")
    );
}

#[test]
fn a_real_job_gets_the_nodes_cards_and_tests_them() {
    let Some(slurm) = crate::cluster::Slurm::find() else { return };
    let node = Node::new(Sandbox::new(), "card1=wrong");
    let mut command = slurm.parlab(&node.0, "doctor --slurm --json");
    let document = node.configure(&mut command).assert().code(3).json();
    let cards = document["nodes"][0]["report"]["cards"].as_array().unwrap_or_else(|| panic!("{document}"));
    assert_eq!(cards.iter().map(|card| &card["sound"]).collect::<Vec<_>>(), [true, false]);
}
