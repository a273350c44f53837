//! Leases, and cards that fail under students' work.

use std::os::unix::fs::MetadataExt;

use assert_cmd::assert::OutputAssertExt;
use serde_json::{Value, json};

use super::{Node, uuid};
use crate::class::{classroom, verdicts};
use crate::support::{AssertExt, Background, edited, shipped};

const CHECK: &str = "check ./sobel --solution 01-plain --track gpu --json";
const CLASS: &str = "class grade class --lab ./sobel --out out --track gpu --json --unconfined";
const UNTIMED: &str = "--correctness-only";

fn node(plan: &str) -> Node {
    Node::new(classroom(), plan)
}

/// Grades five students who are right, and one who is not. Only an unconfined stand-in can count its contexts.
fn grade_class(node: &Node, flags: &str) -> Value {
    let host = shipped("labs/sobel/stub/gpu.rs");
    let kernel = shipped("labs/sobel/solution/01-plain/kernel.cu");
    for name in ["ada", "bo", "cy", "di", "ed"] {
        node.0.write(&format!("class/{name}/gpu.rs"), &host);
        node.0.write(&format!("class/{name}/kernel.cu"), format!("{kernel}// {name}\n"));
    }
    node.0.write("class/fi/gpu.rs", edited(&host, "\"sobel\"", "\"idle\""));
    node.0.write(
        "class/fi/kernel.cu",
        "__global__ void idle(const unsigned char*, unsigned char*, int, int) {}",
    );
    let jobs = if flags.contains("--jobs") { "" } else { "--jobs 1" };
    let mut command = node.command(&format!("{CLASS} {flags} {jobs}"));
    let ran = command.env("PARLAB_SKIP_LAYERS", "landlock,user").assert().code(0);
    let mut class = ran.json();
    class["stderr"] = ran.stderr_text().into();
    for student in class["students"].as_array_mut().unwrap() {
        let track = &mut student["tracks"][0];
        let stored = node.0.read(&format!("out/{}", track["result"].as_str().unwrap()));
        let stored: Value = serde_json::from_str(&stored).unwrap();
        for key in ["card", "notes", "simulated"] {
            track[key] = stored["report"][key].clone();
        }
    }
    class
}

fn tracks(class: &Value) -> Vec<&Value> {
    class["students"].as_array().unwrap().iter().map(|student| &student["tracks"][0]).collect()
}

#[test]
fn when_one_of_two_cards_fails_midway_nobody_loses_a_mark() {
    let healthy = grade_class(&node("cards=2"), UNTIMED);
    assert_eq!(
        verdicts(&healthy),
        ["ada passed", "bo passed", "cy passed", "di passed", "ed passed", "fi wrong"]
    );
    assert!(tracks(&healthy).iter().all(|track| track["card"] == uuid(0)), "wrong work takes no card out");
    let marks = |class| tracks(class).into_iter().map(|track| track["score"].clone()).collect::<Vec<_>>();
    // The first spoils one student's work and then passes its test, before it fails for good.
    let plans = ["card0=wrong after=2 test_after=5", "card0=crash after=3"];
    for class in &plans.map(|plan| grade_class(&node(&format!("cards=2 {plan}")), UNTIMED)) {
        assert_eq!((verdicts(class), marks(class)), (verdicts(&healthy), marks(&healthy)));
        assert!(
            tracks(class)
                .iter()
                .any(|track| track["notes"].to_string().contains("was taken out of this run"))
        );
        assert!(tracks(class).iter().any(|track| track["card"] == uuid(1)));
    }
}

#[test]
fn when_a_card_fails_during_timing_its_times_and_its_failures_are_made_again() {
    let node = node("cards=2");
    // The baseline must take well over the stand-in's millisecond, or all would be timed again.
    node.0.write("sobel/lab.toml", node.0.read("sobel/lab.toml").replace("= 256", "= 768"));
    let checked = grade_class(&node, UNTIMED);
    // The card works at first, then spoils answers while it passes its test, and then fails for good. How many
    // students each stage meets depends on the order in which their devices start.
    node.remove("driver/libcuda.log")
        .0
        .write("driver/libcuda.plan", "cards=2 card0=wrong after=3 test_after=10");
    let timed = grade_class(&node, "");
    assert_eq!(verdicts(&timed), verdicts(&checked));
    for track in &tracks(&timed)[..5] {
        assert!(track["card"] == uuid(1) && track["speed"].is_object(), "{track}");
    }
    let said = timed["stderr"].as_str().unwrap();
    assert!(said.contains("Checked again, after a card failed,"), "{said}");
}

#[test]
fn when_the_last_card_fails_the_simulator_stands_in_unless_a_card_was_asked_for() {
    let class = grade_class(&node("card0=ecc after=3"), UNTIMED);
    assert_eq!(verdicts(&class)[..5], ["ada passed", "bo passed", "cy passed", "di passed", "ed passed"]);
    assert!(tracks(&class).iter().any(|track| track["simulated"] == true));
    let track = node("card0=wrong").run(&format!("{CHECK} --device cuda")).code(3).track();
    assert_eq!(track["verdict"], "machine_fault");
    assert!(track["message"].as_str().unwrap().contains("Card 0 (Stand-in"), "{track}");
}

#[test]
fn work_under_which_two_cards_fail_is_kept_off_the_third() {
    let node = node("cards=3 card0=abort card1=crash");
    let track = node.run(CHECK).code(0).track();
    assert_eq!((&track["simulated"], &*node.contexts()), (&json!(true), "0011"));
    assert!(track["notes"][2].as_str().unwrap().starts_with("Two cards failed under this work"));
}

#[test]
fn hidden_and_lost_cards_are_never_used() {
    let node = node("cards=3 card1=lost");
    let ran = node.command(CHECK).env("CUDA_VISIBLE_DEVICES", "1,2").assert().code(0);
    assert_eq!((&ran.track()["card"], &*node.contexts()), (&json!(uuid(2)), "2"));
    assert!(ran.stderr_text().contains("Card 0 is left out"));
}

#[test]
fn a_second_run_takes_the_other_card_and_a_lease_dies_with_its_holder() {
    let node = node("cards=2 card0=hang");
    node.0.copy("labs/sobel/solution/01-plain/kernel.cu", "k.cu");
    let launch = "cuda run k.cu --kernel sobel --grid 1 --block 1 --arg u8[1]=0 --arg u8[1] --arg i32=1 --arg i32=1 --device cuda";
    let mut holder = Background::start(&mut node.command(launch));
    holder.wait_until("it has a card", |_| !node.contexts().is_empty());
    node.run(launch).code(0);
    holder.kill().interrupted();
    node.0.write("driver/libcuda.plan", "cards=2");
    node.run(launch).code(0);
    assert_eq!(node.contexts(), "010");
    let lock = node.0.path(&format!("parlab-{}.lock", uuid(0))).metadata().unwrap();
    assert_eq!(lock.mode() & 0o777, 0o444, "every user must be able to open it");
}

#[test]
fn a_run_that_waits_only_for_its_own_threads_blames_no_other() {
    let class = grade_class(&node("cards=1"), &format!("{UNTIMED} --jobs 4"));
    assert!(tracks(&class).iter().all(|track| track["card"] == uuid(0)));
    assert!(!class["stderr"].to_string().contains("Waiting for a card"), "{}", class["stderr"]);
}

#[test]
fn a_timed_run_waits_for_a_card_and_the_other_solutions_share_it() {
    let node = node("cards=2");
    node.0.copy("labs/sobel/stub/gpu.rs", "work/sobel/gpu.rs");
    node.0.copy("labs/sobel/solution/01-plain/kernel.cu", "work/sobel/kernel.cu");
    let _first = node.lock(0);
    let second = node.lock(1);
    let mut run =
        Background::start(&mut node.command("grade ./sobel --dir work --track gpu --seed 1 --json"));
    run.wait_until("it waits for a card", |run| run.stderr_text().contains("Waiting for a card"));
    assert_eq!(node.contexts(), "");
    second.unlock().unwrap();
    assert_eq!(run.finish().track()["timing"]["par"], "01-plain");
    assert!(node.contexts().len() >= 2 && !node.contexts().contains('0'), "{}", node.contexts());
}
