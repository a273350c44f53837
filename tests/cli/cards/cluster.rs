//! `parlab doctor --slurm` on a cluster of several kinds of node, played by two scripts.

use insta::assert_snapshot;

use super::Node;
use crate::support::{Ran, Sandbox};

const SINFO: &str = r#"case "$*" in *--partition=none*) exit ;; esac
echo 'busy|lab*|allocated|gpu:1|none
cpu|long|idle|(null)|none
cpu|lab*|idle|(null)|none
down|lab*|drained*|gpu:2|fan broken
good|lab*|mixed|gpu:a100:1(S:0,1),gpu:v100:1,shard:8|none
half|lab*|idle|gpu:2|none
nolib|lab*|idle|gpu:1|none
nomount|lab*|idle|(null)|none'"#;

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
    let document = Ran::of(&mut node.bare_command("doctor --slurm --account cs101 --json")).exits(3).json();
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
        ["--gres=gpu:2", "--account=cs101", "--cards=2"].iter().all(|flag| good.contains(flag)),
        "{good}"
    );
    assert!(!jobs.contains("=down"));

    let page = Ran::of(&mut node.bare_command("doctor --slurm")).exits(3).stdout;
    let row = page.lines().find(|row| row.starts_with("half ")).unwrap();
    assert!(
        ["FAULT", "1 of 2 (Stand-in)", "card-answers-wrongly"].iter().all(|cell| row.contains(cell)),
        "{page}"
    );
    assert!(page.contains("(fan broken)") && page.contains("execve()"), "{page}");
    assert!(
        Ran::of(&mut node.bare_command("doctor --slurm --partition none"))
            .exits(2)
            .error()
            .contains("`none`")
    );
    assert!(
        Ran::of(&mut node.remove("bin/sinfo").bare_command("doctor --slurm"))
            .exits(3)
            .error()
            .contains("login node")
    );
}
