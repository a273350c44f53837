//! Each diagnosis, with its fix.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::process::Command;

use assert_cmd::assert::{Assert, OutputAssertExt};
use insta::assert_snapshot;
use serde_json::{Value, json};

use super::{Node, uuid};
use crate::support::{AssertExt, Sandbox, skip};

const DOCTOR: &str = "doctor --json";

fn node(plan: &str) -> Node {
    Node::new(Sandbox::new(), plan)
}

#[track_caller]
fn check(ran: &Assert, name: &str) -> Value {
    let found = ran.json()["checks"].as_array().unwrap().iter().find(|check| check["name"] == name).cloned();
    found.unwrap_or_else(|| panic!("no {name}: {ran:?}"))
}

/// The exit code, and what the check `name` concludes.
#[track_caller]
fn finding(node: &Node, command: &mut Command, name: &str) -> String {
    let ran = command.assert();
    let code = ran.get_output().status.code().unwrap();
    let [status, diagnosis, text] =
        ["status", "diagnosis", "text"].map(|key| check(&ran, name)[key].as_str().unwrap_or("-").to_owned());
    assert_eq!(ran.json()["healthy"], code == 0);
    let text = text.lines().last().unwrap().replace(node.0.path("").to_str().unwrap(), "/");
    format!("exit {code}, {status}, {diagnosis}: {text}")
}

#[track_caller]
fn diagnose(node: &Node, flags: &str, name: &str) -> String {
    finding(node, &mut node.bare_command(&format!("{DOCTOR} {flags}")), name)
}

#[test]
fn a_healthy_node_is_listed_and_each_card_is_tested() {
    let node = node("cards=2");
    node.install("rustc", "echo rustc 1.99.0").install("cc", "").install("java", "echo openjdk 17 >&2");
    node.install("mpirun", "echo 'mpirun (Open MPI) 4.1.4'; echo more");
    node.install("sinfo", r#"[ "$1" = --version ] && echo slurm 22.05 || printf 'lab\ngpu\n'"#);
    node.install("ps", "echo ada")
        .install("nvidia-smi", &format!("echo '{}, 4242, 512, train, again.py'", uuid(1)));
    let page =
        node.bare_command("doctor --cards 2 --require rust,mpi,slurm,java").assert().code(0).stdout_text();
    let filters = vec![
        (r"(?m)^\S+ +(processor|timing|cache|confinement|cuda-compiler) .*(\n {24}.*)*", "[$1]"),
        (
            r"starts in \S+ \S+, and a test kernel gives the known\s+answer",
            "starts in [time], and a test kernel gives the known answer",
        ),
        (r"\S+ is healthy", "[host] is healthy"),
    ];
    insta::with_settings!({filters => filters}, { assert_snapshot!(page) });
    let document = node.bare_command(DOCTOR).assert().code(0).json();
    assert_eq!(document["processor"]["cores"], std::thread::available_parallelism().unwrap().get());
    let card = &document["cards"][1];
    assert_eq!(
        (&card["sound"], &card["capability"], &card["uuid"]),
        (&json!(true), &json!([9, 0]), &json!(uuid(1)))
    );
    assert_eq!(
        card["users"],
        json!([{"pid": 4242, "user": "ada", "program": "train, again.py", "memory_bytes": 512 << 20}])
    );
    assert!(card["start_seconds"].as_f64().unwrap() > 0.0);
}

#[test]
fn no_card_no_driver_and_a_library_off_the_path_are_told_apart() {
    if parlab_cuda::Card::driver_version().is_some() {
        return skip("this machine's own driver library cannot be hidden");
    }
    let node = node("");
    let mut lines = vec![diagnose(node.remove("driver/libcuda.so"), "", "driver")];
    node.0.write("root/usr/local/nvidia/lib64/libcuda.so.1", "");
    lines.push(diagnose(&node, "", "driver"));
    lines.push(diagnose(node.remove("root/proc"), "", "driver"));
    // NVIDIA's sound device, and another maker's graphics.
    node.plug_in("01", "0x10de", "0x040300");
    node.plug_in("02", "0x8086", "0x030000");
    lines.extend([diagnose(&node, "", "driver"), diagnose(&node, "--cards 1", "driver")]);
    assert_snapshot!(lines.join("\n"));
}

#[test]
fn missing_and_closed_device_files_are_named() {
    let mut lines: Vec<_> = ["nvidiactl", "nvidia-uvm", "nvidia0"]
        .map(|file| diagnose(node("init=999").remove(&format!("root/dev/{file}")), "", "driver"))
        .into();
    let node = node("init=100");
    fs::set_permissions(node.0.path("root/dev/nvidia0"), fs::Permissions::from_mode(0o000)).unwrap();
    let mut command = node.bare_command(DOCTOR);
    let obey_permissions = || {
        const CAP_DAC_OVERRIDE: libc::c_ulong = 1;
        // SAFETY: this takes no pointer. It fails for an ordinary user, who obeys them anyway.
        unsafe { libc::prctl(libc::PR_CAPBSET_DROP, CAP_DAC_OVERRIDE, 0, 0, 0) };
        Ok(())
    };
    // SAFETY: the closure makes one system call.
    lines.push(finding(&node, unsafe { command.pre_exec(obey_permissions) }, "driver"));
    assert_snapshot!(lines.join("\n"));
}

#[test]
fn each_broken_driver_has_its_own_diagnosis() {
    let plans = ["init=34", "init=803", "init=999", "version=11040", "cards=0"];
    let mut lines = Vec::from(plans.map(|plan| diagnose(&node(plan), "", "driver")));
    lines.push(diagnose(&node("init=hang"), "--time-limit 1", "driver"));
    let node = node("cards=1");
    lines.push(finding(&node, node.bare_command(DOCTOR).env("CUDA_VISIBLE_DEVICES", ""), "driver"));
    lines.push(diagnose(&node, "--cards 2", "driver"));
    node.plug_in("02", "0x10de", "0x030200");
    lines.push(diagnose(&node, "", "driver"));
    assert_snapshot!(lines.join("\n"));
}

#[test]
fn a_compiler_that_does_not_suit_is_named_and_none_is_fetched() {
    let staged = |plan| {
        let node = node(plan);
        node.0.write("nvrtc/libnvrtc.so.13", "damaged").write("nvrtc/libnvrtc-builtins.so.13.0", "");
        let mut command = node.bare_command(DOCTOR);
        let line = finding(&node, command.env("PARLAB_CUDA_COMPILER", node.0.path("nvrtc")), "cuda-compiler");
        assert_eq!(
            (check(&command.assert(), "card 0")["diagnosis"].as_str(), &*node.contexts()),
            (Some("not-tested"), "")
        );
        line
    };
    assert_snapshot!(["version=12040", "capability=6"].map(staged).join("\n"));
    assert!(staged("").starts_with("exit 3, fault, compiler-fails: NVRTC 13.0 fails"));
    let node = node("version=12040");
    let unchosen = diagnose(&node, "", "cuda-compiler");
    // Only a machine with an NVRTC 12 of its own has one that suits.
    assert!(
        unchosen.contains("compiler-newer-than-driver") || unchosen.contains("ok, -: NVRTC 12."),
        "{unchosen}"
    );
    let ran = node.bare_command(DOCTOR).env("PARLAB_CACHE", node.0.path("empty")).assert();
    assert!(check(&ran, "cuda-compiler").is_object() && !node.0.path("empty").exists());
}

#[test]
fn one_bad_card_is_told_from_its_sound_neighbour() {
    let node = node("cards=7 card0=wrong card1=crash card2=ecc card3=lost card4=busy card5=abort");
    let ran = node.bare_command(DOCTOR).assert().code(3);
    let line = |number| {
        let check = check(&ran, &format!("card {number}"));
        format!(
            "{}, {}: {}",
            check["status"],
            check["diagnosis"],
            check["text"].as_str().unwrap().lines().last().unwrap()
        )
    };
    assert_snapshot!((0..6).map(line).collect::<Vec<_>>().join("\n"));
    assert_eq!(check(&ran, "card 6")["status"], "ok");
}

#[test]
fn a_card_that_hangs_is_given_up_on() {
    let line = diagnose(&node("card0=hang"), "--time-limit 4", "card 0");
    assert!(
        line.starts_with("exit 3, fault, card-hangs: a small test kernel had not finished after 4s;"),
        "{line}"
    );
}

#[test]
fn a_locked_card_is_left_alone_and_locks_that_cannot_be_made_are_reported() {
    let node = node("");
    let _held = node.lock(0);
    assert!(diagnose(&node, "", "card 0").starts_with("exit 0, warning, card-leased"));
    assert_eq!(node.contexts(), "");
    let line =
        finding(&node, node.bare_command(DOCTOR).env("PARLAB_LOCKS", node.0.path("nowhere")), "card 0");
    assert!(line.starts_with("exit 0, warning, no-locks: cards cannot be locked in /nowhere"), "{line}");
}

#[test]
fn confinement_that_is_weak_or_in_the_drivers_way_is_reported() {
    let node = node("card0=needs-its-log");
    let mut unconfined = node.bare_command(DOCTOR);
    let ran = unconfined.env("PARLAB_SKIP_LAYERS", "landlock,user").assert().code(0);
    assert_eq!(
        (&check(&ran, "confinement")["diagnosis"], &check(&ran, "card 0")["status"]),
        (&json!("weak-confinement"), &json!("ok"))
    );
    let ran = node.bare_command(DOCTOR).assert();
    if check(&ran, "confinement")["status"] != "ok" {
        return skip("this machine offers no confinement of files");
    }
    assert_eq!(check(&ran.code(3), "card 0")["diagnosis"], "confinement-blocks-card");
}

#[test]
fn missing_tools_are_faults_only_if_required_and_broken_ones_have_a_fix() {
    let node = node("init=100");
    node.remove("root");
    let mut lines = vec![diagnose(&node, "", "mpi"), diagnose(&node, "--require mpi", "mpi")];
    lines.push(diagnose(node.install("rustc", "echo rustc 1.9.0"), "", "rust"));
    lines.push(diagnose(node.install("rustc", "echo rustc 1.100.0"), "", "rust"));
    node.remove("bin/rustc").install("java", "echo 'no runtime'; exit 1");
    node.install(
        "sinfo",
        r#"[ "$1" = --version ] && echo slurm 22.05 || { echo 'no controller' >&2; exit 1; }"#,
    );
    lines.extend([diagnose(&node, "", "java"), diagnose(&node, "", "slurm")]);
    lines.push(finding(
        &node,
        node.bare_command(DOCTOR).env("PARLAB_CACHE", node.0.path("bin/java/cache")),
        "cache",
    ));
    assert_snapshot!(lines.join("\n").replace(env!("CARGO_PKG_RUST_VERSION"), "[ours]"));
}
