//! `--slurm`, on the Slurm that `.ci/slurm.sh` starts. No other cluster is ever used.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::Command;
use std::sync::{Mutex, MutexGuard};

use assert_cmd::assert::OutputAssertExt;

use crate::class::{GRADE, classroom, five_students, graded, record, right, right_after, verdicts};
use crate::support::{AssertExt, Background, Sandbox, shipped, skip, wait_until};

/// Quotes, and whatever else a shell or Slurm would read as its own.
const AWKWARD: &str = "it's a \"test\" $HOME 100%a\\;`x`";

/// The tests' Slurm. They take turns, so that each knows what is in the queue.
pub struct Slurm {
    configuration: PathBuf,
    _guard: MutexGuard<'static, ()>,
}

impl Slurm {
    pub fn find() -> Option<Self> {
        static LOCK: Mutex<()> = Mutex::new(());
        let Some(configuration) = std::env::var_os("PARLAB_TEST_SLURM") else {
            skip("PARLAB_TEST_SLURM is not set; see .ci/slurm.sh");
            return None;
        };
        Some(Self {
            configuration: configuration.into(),
            _guard: LOCK.lock().unwrap_or_else(|poisoned| poisoned.into_inner()),
        })
    }

    /// The binary, with `arguments` split at spaces.
    pub fn parlab(&self, sandbox: &Sandbox, arguments: &str) -> Command {
        let mut command = sandbox.command(arguments);
        command.env("SLURM_CONF", &self.configuration);
        command
    }

    pub fn run(&self, line: &str) -> String {
        let mut words = line.split_whitespace();
        let mut command = Command::new(words.next().unwrap());
        command
            .args(words)
            .env("SLURM_CONF", &self.configuration)
            .assert()
            .code(0)
            .stdout_text()
            .trim()
            .to_owned()
    }

    /// The ids of the tasks that any class has in the queue.
    fn tasks(&self) -> Vec<String> {
        let listing = self.run("squeue --array --noheader --format=%j,%i");
        listing
            .lines()
            .filter(|line| line.starts_with("parlab-"))
            .map(|line| line.split_once(',').unwrap().1.to_owned())
            .collect()
    }
}

fn results(folder: PathBuf) -> usize {
    let entries = fs::read_dir(folder.join("private/results")).into_iter().flatten().flatten();
    entries.filter(|entry| entry.path().extension().is_some()).count()
}

#[test]
fn a_class_gets_the_same_marks_as_locally_in_awkward_paths_and_with_a_task_cancelled_midway() {
    let Some(slurm) = Slurm::find() else { return };
    let sandbox = classroom();
    five_students(&sandbox);
    sandbox.copy("labs/sobel/solution/openmp-01-plain/cpu.c", "class/in-c/cpu.c");
    // This solution holds its task for as long as a file exists, while the task's other thread grades the rest.
    let hold = sandbox.path("hold");
    let waiting = format!("while std::path::Path::new({hold:?}).exists() {{ std::thread::yield_now() }}");
    sandbox.write("class/waiting/cpu.rs", right_after(&waiting));
    sandbox.edit("sobel/lab.toml", "tolerance =", "limits = { case_seconds = 900 }\ntolerance =");
    // A confined solution has a user of its own, who must be able to see that file.
    fs::set_permissions(sandbox.path(""), fs::Permissions::from_mode(0o755)).unwrap();
    let course = format!("{AWKWARD}/course.toml");
    let out = format!("{AWKWARD}/out");
    sandbox.write(&course, "format = 1\nseed = 5\n[slurm]\npartition = \"lab\"\naccount = \"cs\"\nexclusive = true\nper_task = 8\n");
    let local = slurm.parlab(&sandbox, GRADE).args(["--course", &course, "--json"]).assert().code(0).json();

    let grade = "class grade class --lab ./sobel --track cpu --correctness-only --slurm --jobs 2 --json";
    sandbox.write("hold", "");
    let mut run = Background::start(slurm.parlab(&sandbox, grade).args(["--course", &course, "--out", &out]));
    run.wait_until("a result is stored", |_| results(sandbox.path(&out)) > 0);
    let task = slurm.tasks().remove(0);
    let asked = slurm.run(&format!("scontrol show job {task}"));
    slurm.run(&format!("scancel {task}"));
    wait_until("the task leaves the queue", || !slurm.tasks().contains(&task));
    fs::remove_file(hold).unwrap();
    let ran = run.finish().code(0);
    assert!(
        asked.contains("Account=cs")
            && asked.contains("OverSubscribe=NO")
            && asked.contains("TimeLimit=00:30:00"),
        "{asked}"
    );
    assert!(ran.stderr_text().contains("1 task was cancelled, pre-empted or lost"), "{}", ran.stderr_text());
    assert_eq!(verdicts(&ran.json()), verdicts(&local));
    assert_eq!(sandbox.read(&format!("{out}/grades.csv")), sandbox.read("out/grades.csv"));
}

#[test]
fn both_tracks_go_out_in_chunks_and_are_built_for_the_node_and_timed_there() {
    let Some(slurm) = Slurm::find() else { return };
    let sandbox = classroom();
    five_students(&sandbox);
    sandbox.write("class/ada/kernel.cu", shipped("labs/sobel/solution/01-plain/kernel.cu"));
    sandbox.write("course.toml", "format = 1\nseed = 1\n[slurm]\nper_task = 2\narray_size = 2\ncpus = 2\n");
    let grade = "class grade class --lab ./sobel --out out --course course.toml --slurm --json";
    let ran = slurm.parlab(&sandbox, grade).assert().code(0);
    assert!(
        ran.stderr_text().contains("Sending 5 submissions of the cpu track as 3 tasks"),
        "{}",
        ran.stderr_text()
    );
    assert_eq!(verdicts(&ran.json())[..2], ["ada passed passed", "bo wrong missing"]);
    // The node's cards are pretence, so the work was sent a second time before the simulator's verdict was kept.
    if ran.json()["left_out"].to_string().contains("simulator") {
        assert_eq!(
            ran.stderr_text().matches("Sending 1 submission of the gpu track").count(),
            2,
            "{}",
            ran.stderr_text()
        );
    }
    let stored = record(&sandbox, &ran.json(), "ada");
    let cpu = sandbox.run("__cpu").stdout_text();
    assert!(stored["compilers"][0].as_str().unwrap().ends_with(&format!(" for {}", cpu.trim())));
    assert!(
        stored["report"]["timing"]["measurements"]
            .as_array()
            .unwrap()
            .iter()
            .any(|one| one["solution"] == "reference")
    );
    let left = fs::read_dir(sandbox.path("out/private/slurm")).unwrap().map(|entry| entry.unwrap().path());
    assert!(left.into_iter().all(|path| path.extension().unwrap() == "log"));
}

#[test]
fn an_interrupted_run_is_taken_up_and_cancelling_spares_other_jobs() {
    let Some(slurm) = Slurm::find() else { return };
    let sandbox = classroom();
    let expected = five_students(&sandbox);
    sandbox.write(
        "course.toml",
        format!(
            "format = 1\nseed = 1\n[slurm]\nper_task = 3\ntarget_cpu = \"{}\"\n",
            sandbox.run("__cpu").stdout_text().trim()
        ),
    );
    let other = slurm.run("sbatch --parsable --hold --job-name=parlab --output=/dev/null --wrap=true");
    let grade = format!("{GRADE} --course course.toml --slurm --json");
    let held = || {
        let mut run =
            Background::start(&mut slurm.parlab(&sandbox, &format!("{grade} --slurm-option=--hold")));
        run.wait_until("both tasks are queued", |_| slurm.tasks().len() == 2);
        run
    };

    let run = held();
    assert!(
        slurm.parlab(&sandbox, "class cancel out").assert().code(0).stdout_text().starts_with("Cancelled ")
    );
    assert!(run.finish().code(3).error().contains("ended this run"));
    assert_eq!(
        (slurm.tasks().len(), slurm.run(&format!("squeue --noheader --format=%T --jobs={other}"))),
        (0, "PENDING".to_owned())
    );
    slurm.run(&format!("scancel {other}"));

    held().kill().interrupted();
    let mut again = Background::start(&mut slurm.parlab(&sandbox, &grade));
    again.wait_until("it finds the tasks", |again| again.stderr_text().contains("Taking up 2 tasks"));
    slurm.run(&format!("scontrol release {}", slurm.tasks().join(",")));
    let ran = again.finish().code(0);
    assert_eq!(verdicts(&ran.json()), expected);
    assert!(!ran.stderr_text().contains("Sending"), "nothing is graded twice");
}

#[test]
fn nodes_that_cannot_grade_cost_nobody_a_mark() {
    let Some(slurm) = Slurm::find() else { return };
    let sandbox = classroom();
    sandbox.write("class/ada/cpu.rs", right());
    let grade = |flags: &str| slurm.parlab(&sandbox, &format!("{GRADE} --slurm --json {flags}")).assert();
    assert!(grade("--partition labs").code(2).error().contains("did you mean `lab`?"));
    assert!(grade("--slurm-option=--mem=9T").code(3).error().contains("change [slurm]"));
    let ran = grade("--slurm-option=--export=ALL,PARLAB_SKIP_LAYERS=none-such").code(3);
    assert!(
        ran.stderr_text().contains("3 rounds of jobs brought no result. On ")
            && ran.stderr_text().contains("none-such"),
        "{}",
        ran.stderr_text()
    );
    assert!(ran.json()["students"][0]["mark"].is_null());
    assert_eq!(verdicts(&graded(&sandbox, GRADE)), ["ada passed"]);
}

#[test]
fn a_student_gets_one_run_on_a_gpu_node_and_its_exit_code() {
    let Some(slurm) = Slurm::find() else { return };
    let sandbox = classroom();
    sandbox
        .write("mine/sobel/cpu.rs", right())
        .copy("labs/sobel/stub/gpu.rs", "mine/sobel/gpu.rs")
        .copy("labs/sobel/stub/kernel.cu", "mine/sobel/kernel.cu");
    let ran = slurm
        .parlab(&sandbox, "grade ./sobel --dir mine --slurm --correctness-only --seed 7 --json --out")
        .arg(AWKWARD)
        .assert()
        .code(1);
    let tracks = &ran.json()["labs"][0]["tracks"];
    assert_eq!([&tracks[0]["verdict"], &tracks[1]["verdict"]], ["passed", "not_started"]);
    assert!(ran.stderr_text().contains("--gres=gpu:1") && ran.json()["seed"] == 7, "{}", ran.stderr_text());
    assert!(sandbox.path(AWKWARD).join("report.html").is_file());
}

#[test]
fn without_slurm_the_flag_says_where_to_run() {
    let sandbox = classroom();
    let ran = sandbox
        .command("grade ./sobel --solution plain --slurm")
        .env("PATH", sandbox.path("none"))
        .assert()
        .code(3);
    assert!(ran.error().contains("run this on the cluster's login node"));
}
