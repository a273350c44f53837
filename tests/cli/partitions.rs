//! Which partition `--slurm` asks for. Scripts play Slurm's commands, and answer as those do.

use assert_cmd::assert::OutputAssertExt;

use crate::cluster::Slurm;
use crate::support::{AssertExt, Sandbox};

/// The file `partitions` has a line for each: name, cards, state, its node's state, and settings. `sinfo` shows one
/// that is closed to the user's groups only with `--all`.
const SINFO: &str = r#"while read -r name cards state node settings; do
    case "$settings $*" in *AllowGroups*--all*) ;; *AllowGroups*) continue ;; esac
    case "$*" in
    *%a*) echo "$name|$state" ;;
    *) echo "$name|32|$cards|infinite|${name%\*}1|$node|none" ;;
    esac
done <partitions"#;
const SCONTROL: &str =
    r#"while read -r name _ _ _ settings; do echo "PartitionName=${name%\*} $settings"; done <partitions"#;
const SACCTMGR: &str = r#"case "$*" in *DefaultAccount*) echo cs ;; *) echo '|normal,long' ;; esac"#;
const SBATCH: &str = r#"case "$*" in
*=reserved*--test-only*) echo 'allocation failure: Access/permission denied' >&2; exit 1 ;;
*--test-only*) ;;
*) exit 9 ;;
esac"#;
const SRUN: &str = r#"case "$*" in *--test-only*) ;; *) echo "$*" >>jobs ;; esac; exit 1"#;

const CLOSED: &str = "cpu* (null) up idle
private gpu:4 up idle AllowGroups=staff
secret gpu:4 up idle Hidden=YES
off gpu:4 down idle
draining gpu:4 drain idle
retired gpu:4 inactive idle
broken gpu:4 up drained*
physics gpu:4 up idle AllowAccounts=physics
research gpu:4 up idle DenyAccounts=cs
urgent gpu:4 up idle AllowQos=high
reserved gpu:4 up idle
";

fn cluster(partitions: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let programs = [
        ("sinfo", SINFO),
        ("scontrol", SCONTROL),
        ("sacctmgr", SACCTMGR),
        ("sbatch", SBATCH),
        ("srun", SRUN),
    ];
    for (name, script) in programs {
        sandbox.script(&format!("bin/{name}"), script);
    }
    sandbox.write("partitions", partitions);
    sandbox
}

/// The partitions and cards that jobs asked for, and what the user was told.
fn run(sandbox: &Sandbox, arguments: &str) -> (String, String) {
    let path = format!("{}:{}", sandbox.path("bin").display(), std::env::var("PATH").unwrap());
    let ran = sandbox.write("jobs", "").command(arguments).env("PATH", path).assert();
    let jobs = sandbox.read("jobs");
    let asked =
        jobs.split_whitespace().filter(|flag| flag.starts_with("--partition") || flag.starts_with("--gres"));
    (asked.collect::<Vec<_>>().join(" "), ran.stdout_text() + &ran.stderr_text())
}

fn grade(sandbox: &Sandbox, flags: &str) -> (String, String) {
    run(sandbox, &format!("grade reduce --solution reference --slurm {flags}"))
}

#[test]
fn a_job_goes_to_the_first_partition_with_a_card_that_would_run_it() {
    let sandbox =
        cluster(&format!("{CLOSED}teaching gpu:t4:2 up mixed AllowAccounts=maths,cs AllowQos=normal\n"));
    let (asked, said) = grade(&sandbox, "--track gpu");
    assert!(
        asked == "--partition=teaching --gres=gpu:1" && !said.contains("The partition"),
        "{asked}: {said}"
    );
    for (flags, partition) in [
        ("--account physics", "physics"),
        ("--slurm-option=--qos=high", "urgent"),
        ("--slurm-option=-Amaths", "research"),
        ("--partition secret", "secret"),
        ("--partition off,teaching", "off,teaching"),
    ] {
        assert_eq!(
            grade(&sandbox, &format!("--track gpu {flags}")).0,
            format!("--partition={partition} --gres=gpu:1")
        );
    }
}

#[test]
fn without_an_open_partition_the_reasons_are_given() {
    let sandbox = cluster(CLOSED);
    let mut transcript = String::new();
    let mut record = |flags: &str| {
        let (asked, said) = grade(&sandbox, flags);
        let lines = said.lines().filter(|line| line.contains("partition `") || line.contains("no GPU"));
        transcript +=
            &format!("$ {flags}\n{}\nasked for: [{asked}]\n\n", lines.collect::<Vec<_>>().join("\n"));
    };
    record("--track gpu");
    record("--track gpu --partition off");
    record("--track gpu --partition physics");
    sandbox.write("partitions", "cpu* (null) down idle\ngpu gpu:1 up idle\nspare (null) up idle\n");
    record("--track cpu");
    sandbox.write("partitions", "cpu* (null) down idle\nprivate (null) up idle AllowGroups=staff\n");
    record("--track cpu");
    insta::assert_snapshot!(transcript);
}

#[test]
fn the_doctor_sends_no_job_into_a_closed_partition() {
    let sandbox = cluster("cpu* (null) up idle\noff gpu:4 down idle\n");
    let (asked, said) = run(&sandbox, "doctor --slurm");
    assert!(asked == "--partition=cpu" && said.contains("partition-closed"), "{asked}: {said}");
}

#[test]
fn a_real_slurms_closed_partitions_are_passed_over() {
    let Some(slurm) = Slurm::find() else { return };
    let closed = ["State=DOWN", "State=DRAIN", "Hidden=YES", "AllowAccounts=physics", "ReqResv=YES"];
    for (number, setting) in closed.iter().chain(&["State=UP"]).enumerate() {
        slurm.run(&format!("scontrol create PartitionName=p{number} Nodes=ALL {setting}"));
    }
    slurm.run("scontrol update PartitionName=lab State=DOWN");
    // A job that cannot start at once fails, and does not wait.
    let grade =
        "grade reduce --solution plain --track cpu --correctness-only --slurm --slurm-option=--immediate=60";
    let ran = slurm.parlab(&Sandbox::new(), grade).assert();
    slurm.run("scontrol update PartitionName=lab State=UP");
    crate::support::wait_until("the jobs have left", || slurm.run("squeue --all --noheader").is_empty());
    (0..=closed.len())
        .for_each(|number| drop(slurm.run(&format!("scontrol delete PartitionName=p{number}"))));
    assert!(ran.code(0).stderr_text().contains("--partition=p5"));
}
