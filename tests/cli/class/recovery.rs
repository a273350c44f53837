//! Kills, a full disk, two runs at once, regrading and rescoring.

use std::fs;
use std::path::Path;
use std::process::Command;

use parlab_reference::Rng;

use super::*;
use crate::support::{Background, skip, wait_until};

fn results(sandbox: &Sandbox) -> Vec<(String, Vec<u8>)> {
    let entries = fs::read_dir(sandbox.path("out/private/results")).into_iter().flatten().flatten();
    let read =
        entries.map(|entry| (entry.file_name().into_string().unwrap(), fs::read(entry.path()).unwrap()));
    read.filter(|(name, _)| name.ends_with(".json"))
        .collect::<std::collections::BTreeMap<_, _>>()
        .into_iter()
        .collect()
}

/// The files below `folder`, which may be changing.
fn count_files(folder: &Path) -> usize {
    let paths = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    paths.map(|path| if path.is_dir() { count_files(&path) } else { 1 }).sum()
}

#[test]
fn twenty_kills_at_random_moments_give_the_marks_of_one_clean_run() {
    let sandbox = classroom();
    let expected = five_students(&sandbox);
    sandbox.write("course.toml", "format = 1\nseed = 5\n");
    let grade = format!("{GRADE} --course course.toml");
    assert_eq!(verdicts(&graded(&sandbox, &grade)), expected);
    let clean = sandbox.read("out/grades.csv");
    fs::remove_dir_all(sandbox.path("out")).unwrap();
    let mut rng = Rng::new(20);
    let mut kills = 0;
    while kills < 20 {
        // Files that are still being written count too, so some kills fall in the middle of a write.
        let enough = count_files(&sandbox.path("out")) + 1 + rng.below(3);
        let mut run = Background::start(&mut sandbox.command(&grade));
        wait_until("the run writes or ends", || {
            count_files(&sandbox.path("out")) >= enough || run.has_ended()
        });
        let ran = run.kill();
        if ran.get_output().status.code().is_none() {
            kills += 1;
        } else {
            // It got to its end, so the next one starts afresh.
            ran.success();
            assert_eq!(sandbox.read("out/grades.csv"), clean);
            fs::remove_dir_all(sandbox.path("out")).unwrap();
        }
    }
    graded(&sandbox, &grade);
    assert_eq!(sandbox.read("out/grades.csv"), clean);
}

/// Runs `script` where it may mount disks that nobody else sees.
fn in_namespace(sandbox: &Sandbox, script: &str) -> Command {
    let mut command = sandbox.program("unshare");
    command.args(["--map-root-user", "--mount", "sh", "-c", script]);
    command
}

fn can_mount(sandbox: &Sandbox) -> bool {
    let can = in_namespace(sandbox, "mount -t tmpfs tmpfs class")
        .output()
        .is_ok_and(|output| output.status.success());
    if !can {
        skip("this machine cannot mount a small disk in a namespace");
    }
    can
}

#[test]
fn a_disk_with_room_for_results_and_none_for_programs_costs_nobody_a_mark() {
    let sandbox = classroom();
    sandbox.write("class/ada/cpu.rs", right()).write("tmp/.keep", "");
    if !can_mount(&sandbox) {
        return;
    }
    // The first run leaves the lab's own solution in the cache, where it still works. This one has never been built.
    sandbox.write("bo/cpu.rs", format!("{}// {:?}", right(), sandbox.path("")));
    let script = format!(
        "\"$PARLAB\" {GRADE} --unconfined; mv bo class; mount -t tmpfs -o size=128k tmpfs tmp; TMPDIR=$PWD/tmp \"$PARLAB\" {GRADE} --unconfined"
    );
    let ran = in_namespace(&sandbox, &script).assert().code(3);
    assert!(ran.error().contains("free some space"), "{ran:?}");
    assert_eq!(verdicts(&graded(&sandbox, GRADE)), ["ada passed", "bo passed"]);
}

#[test]
fn after_a_full_disk_the_same_command_carries_on() {
    let sandbox = classroom();
    let expected = five_students(&sandbox);
    // The mount hides the course file in `out`.
    sandbox.fix_seed(".");
    let mount = "mount -t tmpfs -o size=4k tmpfs out";
    if !can_mount(&sandbox) {
        return;
    }
    // The disk grows by two pages after each failure, so that it fills at every stage of the run.
    let script = format!(
        "{mount}; for size in $(seq 4 8 600); do mount -o remount,size=${{size}}k out; \"$PARLAB\" {GRADE} --course course.toml --unconfined --json; code=$?; [ $code = 3 ] || exit $code; done; exit 9"
    );
    let ran = in_namespace(&sandbox, &script).assert().code(0);
    assert_eq!(verdicts(&ran.json()), expected);
    let said = ran.stderr_text();
    let errors: Vec<_> = said.lines().filter(|line| line.starts_with("error: ")).collect();
    assert!(errors.iter().all(|error| error.ends_with("free some space and run this again")), "{errors:?}");
    for stage in ["private/work", "private/results", "feedback"] {
        assert!(errors.iter().any(|error| error.contains(stage)), "the disk never filled in {stage}");
    }
}

#[test]
fn of_two_runs_on_one_folder_the_second_is_turned_away() {
    let sandbox = classroom();
    let expected = five_students(&sandbox);
    let start = || Background::start(&mut sandbox.command(&format!("{GRADE} --json")));
    for ran in [start(), start()].map(Background::finish) {
        if ran.get_output().status.success() {
            assert_eq!(verdicts(&ran.json()), expected);
        } else {
            assert!(ran.code(2).error().contains("another `parlab class`"));
        }
    }
    let before = results(&sandbox);
    let lock = fs::File::open(sandbox.path("out/private/lock")).unwrap();
    lock.lock().unwrap();
    assert!(
        sandbox.run("class regrade out --all").code(2).error().contains("another `parlab class` is working")
    );
    assert_eq!((before.len(), &before), (5, &results(&sandbox)));
}

#[test]
fn a_result_holds_its_origin_and_only_what_changed_is_run_again() {
    let sandbox = classroom();
    five_students(&sandbox);
    // This test is about the course file that the first run writes, with a seed of its own.
    fs::remove_file(sandbox.path("out/course.toml")).unwrap();
    let class = graded(&sandbox, GRADE);
    let stored = record(&sandbox, &class, "ada");
    let before = results(&sandbox);
    assert_eq!(stored["report"]["sources"]["cpu.rs"].as_str().unwrap().len(), 64);
    assert!(sandbox.read("out/course.toml").contains(&format!("seed = {}\n", stored["seed"])));
    assert!(
        stored["compilers"][0].as_str().unwrap().starts_with("rustc ") && stored["machine"]["cores"].is_u64()
    );
    assert!(stored["confinement"].as_array().unwrap().contains(&"watchdog".into()));

    assert_eq!(without_rust(&sandbox, &format!("{GRADE} --json")).code(0).json(), class);
    sandbox
        .write("out/course.toml", edited(&sandbox.read("out/course.toml"), "correct = 30", "correct = 7.5"));
    let rescored = without_rust(&sandbox, "class rescore out --json").code(0).json();
    assert_eq!(student(&rescored, "ada")["mark"], 7.5);
    assert_eq!(results(&sandbox), before);

    let regraded = sandbox.run("class regrade out bo").code(0);
    assert!(regraded.stderr_text().contains("Checked 1 of 1"), "{regraded:?}");
    assert_eq!(fs::read_dir(sandbox.path("out/private/earlier")).unwrap().count(), 1);
    assert!(sandbox.run("class regrade out adda").code(2).error().contains("did you mean `ada`?"));

    sandbox
        .write(&format!("out/{}", student(&class, "cy")["tracks"][0]["result"].as_str().unwrap()), "{\"form");
    sandbox.write("class/bo/cpu.rs", right());
    let mended = sandbox.run(&format!("{GRADE} --json")).code(0);
    assert!(
        mended.stderr_text().contains("is damaged") && mended.stderr_text().contains("Checked 1 of 1"),
        "{mended:?}"
    );
    assert_eq!(verdicts(&mended.json())[1..3], ["bo passed", "cy crashed"]);

    sandbox.write("out/course.toml", "format = 1\nseed = 1\n");
    assert!(sandbox.run("class regrade out bo").code(2).error().contains("pass --all"));
    assert!(
        graded(&sandbox, "class rescore out")["notices"][0].as_str().unwrap().contains("from the old ones")
    );
}
