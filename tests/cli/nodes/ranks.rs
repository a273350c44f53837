//! `--hosts`.

use assert_cmd::assert::OutputAssertExt;
use serde_json::Value;

use super::Cluster;
use crate::class::verdicts;
use crate::support::{AssertExt, Background, Sandbox, edited, repository, shipped, wait_until};

const LAB: &str = r#"
format = 1
kind = "mpi-broadcast"
title = "A small broadcast"
limits = { case_seconds = 200 }
case = [{ name = "two", input = { bytes = 5, ranks = 2 } }, { name = "five", input = { bytes = 70_001, ranks = 5, root = 3 } }]

[tracks.mpi]
files = ["mpi.rs"]
points = { correct = 9, speed = 1 }
timing = { par = "reference", scored = { bytes = 100_000 }, sizes = [{ bytes = 1 }, { bytes = 100 }, { bytes = 10_000 }], sample_seconds = 5 }
"#;

pub(super) fn tree() -> String {
    shipped("labs/mpi-broadcast/solution/02-tree/mpi.rs")
}

/// The same, with `statement` first.
pub(super) fn tree_after(statement: &str) -> String {
    edited(&tree(), "    let size =", &format!("    {statement}\n    let size ="))
}

pub(super) fn with_small_lab(sandbox: Sandbox) -> Sandbox {
    sandbox
        .copy("labs/mpi-broadcast/stub", "cast/stub")
        .write("cast/lab.toml", LAB)
        .write("cast/solution/reference/mpi.rs", tree());
    sandbox
}

fn start(hosts: &[&'static str]) -> Option<Cluster> {
    let sandbox = with_small_lab(Sandbox::new());
    sandbox.write("hostfile", hosts.iter().map(|host| format!("{host} slots=1\n")).collect::<String>());
    Cluster::start(sandbox, hosts)
        .inspect(|cluster| _ = cluster.script("ssh.sh", "start").args(hosts).assert().success())
}

fn check(cluster: &Cluster, code: &str) -> Value {
    cluster.sandbox.write("work/mpi.rs", code);
    cluster.run("parlab check cast --dir work --hosts hostfile --json").track()
}

#[test]
fn a_hundred_broadcasts_of_100_mb_cross_the_link_and_are_right() {
    let Some(cluster) = start(&["a", "b"]) else { return };
    cluster.sandbox.edit(
        "cast/lab.toml",
        "bytes = 70_001, ranks = 5, root = 3",
        "bytes = 100_000_000, ranks = 2, repeats = 100",
    );
    assert_eq!(check(&cluster, &tree())["verdict"], "passed");
    let counters = cluster.on("b", "grep eth0 /proc/net/dev").output().unwrap().stdout;
    let received: u64 =
        String::from_utf8(counters).unwrap().split_whitespace().nth(1).unwrap().parse().unwrap();
    assert!(received > 10_000_000_000, "{received}");
}

#[test]
fn a_deadlock_and_the_first_death_are_named_with_their_hosts_and_no_rank_is_left() {
    let Some(cluster) = start(&["a", "b", "c"]) else { return };
    let mut said = String::new();
    for code in [
        tree_after("world.process_at_rank((world.rank() + 1) % world.size()).send(&1_u8);"),
        tree_after("assert!(world.rank() != 4);"),
        tree_after("if world.rank() == 2 { std::process::abort() }"),
        edited(
            &tree(),
            "receive_into(&mut buffer[..*length])",
            "receive_into(&mut buffer[..*length].to_vec())",
        ),
    ] {
        let track = check(&cluster, &code);
        said += &format!(
            "{}: {}\n",
            track["verdict"],
            track["message"].as_str().unwrap().split(" The worst").next().unwrap()
        );
        assert_eq!(["a", "b", "c"].map(|host| cluster.ranks_on(host)), [0; 3]);
    }
    insta::assert_snapshot!(said);
    // The orders of its messages are searched on one host.
    assert_eq!(
        check(&cluster, &shipped("labs/mpi-broadcast/mistakes/any-source/mpi.rs"))["verdict"],
        "wrong"
    );
}

#[test]
fn a_lost_host_or_link_is_the_machines_fault_and_no_rank_outlives_it() {
    let waiting = |cluster: &Cluster| {
        let marker = cluster.sandbox.path("running");
        let _ = std::fs::remove_file(&marker);
        let statement = format!(
            "if world.rank() == 2 {{ std::fs::write({marker:?}, \"\").unwrap(); while std::path::Path::new({marker:?}).exists() {{ std::thread::sleep(std::time::Duration::from_millis(20)) }} }}"
        );
        cluster.sandbox.write("work/mpi.rs", tree_after(&statement));
        let mut run = Background::start(&mut cluster.on(
            "a",
            "echo $$ >grader; exec parlab check cast --dir work --hosts hostfile --case five --json",
        ));
        run.wait_until("the ranks run", |_| marker.exists());
        run
    };
    let assert_lost = |run: Background, host: &str| {
        let message = run.finish().code(3).track()["message"].to_string();
        assert!(message.contains(&format!("he host {host}, or the link to it, was lost")), "{message}");
    };
    let Some(cluster) = start(&["a", "b", "c"]) else { return };

    let run = waiting(&cluster);
    cluster.run("kill -KILL $(<grader)").success();
    drop(run);
    wait_until("no rank is left", || ["a", "b", "c"].iter().all(|host| cluster.ranks_on(host) == 0));

    let run = waiting(&cluster);
    cluster.on("c", "ip link set eth0 down").output().unwrap();
    assert_lost(run, "c");
    wait_until("the host that is cut off ends its ranks", || cluster.ranks_on("c") == 0);
    cluster.on("c", "ip link set eth0 up").output().unwrap();

    let run = waiting(&cluster);
    cluster.cut_power("b");
    assert_lost(run, "b");
    assert_eq!(["a", "c"].map(|host| cluster.ranks_on(host)), [0; 2]);
}

#[test]
fn a_link_that_is_lost_between_two_other_hosts_is_no_fault_of_the_solution() {
    let Some(cluster) = start(&["a", "b", "c"]) else { return };
    cluster.sandbox.edit("cast/lab.toml", "case_seconds = 200", "case_seconds = 3");
    let cut = r#"if world.rank() == 1 { std::process::Command::new("sh").args(["-c", "PATH=$PATH:/usr/sbin ip route add blackhole 10.0.0.3"]).output().unwrap(); }
        world.barrier(); if world.size() > 2 && world.rank() == 1 { world.process_at_rank(2).send(&1_u8) } else if world.rank() == 2 { world.process_at_rank(1).receive::<u8>(); }"#;
    let track = check(&cluster, &tree_after(cut));
    assert_eq!(track["verdict"], "machine_fault", "{}", track["message"]);
    assert!(track["message"].as_str().unwrap().contains("it cannot reach"), "{}", track["message"]);
}

#[test]
fn a_classs_ranks_are_confined_on_every_host() {
    let Some(cluster) = start(&["a", "b"]) else { return };
    let server = "python3 -uc \"import socket; s = socket.create_server(('', 5000)); print('ready'); s.accept(); print('reached')\"";
    let mut server = Background::start(&mut cluster.on("b", server));
    server.wait_until("it listens", |server| server.stdout_text().contains("ready"));
    let secret = cluster.sandbox.write("secret", "1").path("secret");
    let tries = format!(
        r#"assert!(std::fs::read({secret:?}).is_err());
        assert!(["10.0.0.2:5000", "127.0.0.1:5000"].iter().all(|address| std::net::TcpStream::connect(address).is_err()));
        assert!(std::net::UdpSocket::bind("0.0.0.0:0").and_then(|socket| socket.send_to(b"x", "10.0.0.2:5000")).is_err());"#
    );
    cluster.sandbox.write(
        "class/curious/mpi.rs",
        tree_after(&format!("if *length == 5 || buffer.len() < 100 {{ {tries} }}")),
    );
    cluster.sandbox.write("class/greedy/mpi.rs", tree_after("if world.rank() == 1 { std::mem::forget(std::hint::black_box(vec![1_u8; 200 << 20])); std::thread::sleep(std::time::Duration::from_secs(9)) }"));
    cluster.sandbox.copy("labs/mpi-broadcast/solution/c-01-tree", "class/in-c").fix_seed("out");
    cluster.sandbox.edit("cast/lab.toml", "case_seconds = 200", "case_seconds = 200, memory_mb = 100");
    let class = cluster
        .run("parlab class grade class --lab cast --out out --hosts hostfile --correctness-only --json")
        .json();
    assert_eq!(verdicts(&class), ["curious passed", "greedy over_limit", "in-c passed"], "{class}");
    assert!(cluster.sandbox.read("out/feedback/greedy.html").contains("rank 1 (on b) used more than"));
    assert!(!server.stdout_text().contains("reached"));
    // Unconfined, the same work gets at all three.
    assert_eq!(check(&cluster, &cluster.sandbox.read("class/curious/mpi.rs"))["verdict"], "crashed");
}

#[test]
fn the_report_tells_links_apart_and_the_latency_follows_a_delay() {
    const DELAY: f64 = 0.02;
    let Some(cluster) = start(&["a", "b"]) else { return };
    let delays = ["a", "b"].map(|host| {
        let mut delay = Background::start(
            &mut cluster.on(host, &format!("python3 {:?} {}", repository(".ci/delay.py"), DELAY * 1e3)),
        );
        delay.wait_until("packets are held", |delay| delay.stdout_text().contains("ready"));
        delay
    });
    let timing = cluster
        .run("parlab grade cast --solution reference --hosts hostfile --out report --json")
        .code(0)
        .track()["timing"]
        .clone();
    drop(delays);
    let of_cluster = &timing["mpi"]["cluster"];
    let [within, between] = [0, 1].map(|at| &of_cluster["links"][at]);
    assert_eq!([&within["to"], &between["to"]], ["a", "b"]);
    // Load can only add to a time, so the delay is a floor.
    assert!(between["latency_seconds"].as_f64().unwrap() >= DELAY, "{between}");
    assert!(
        within["latency_seconds"].as_f64().unwrap() < between["latency_seconds"].as_f64().unwrap(),
        "{within}"
    );
    let chart = cluster.sandbox.read("report/cast-time.svg");
    let fitted = chart
        .split("reference: ")
        .nth(1)
        .and_then(|label| label.split_once(" ms"))
        .unwrap_or_else(|| panic!("{chart}"))
        .0;
    assert!(fitted.parse::<f64>().unwrap() >= 0.9e3 * DELAY, "{fitted}");

    assert_eq!(
        [&of_cluster["weak"][0]["work"], &of_cluster["weak"][1]["work"], &of_cluster["strong"][0]["work"]],
        [5e4, 1e5, 1e5]
    );
    for plot in ["links", "strong-scaling", "weak-scaling"] {
        let plot = cluster.sandbox.read(&format!("report/cast-{plot}.svg"));
        // One rank has nothing to broadcast, so a speedup over it would mean nothing.
        assert!(plot.contains("a and b") && !plot.contains("ideal"));
    }
    assert!(cluster.sandbox.read("report/report.html").contains("The link from a to b: "));
}

#[test]
fn the_doctor_names_the_host_and_the_library_and_a_host_file_its_line() {
    let Some(cluster) = start(&["a", "b", "c"]) else { return };
    let ranks = |file: &str| {
        let checks = cluster.run(&format!("parlab doctor --hosts {file} --json")).json()["checks"].clone();
        let check = checks.as_array().unwrap().last().unwrap();
        format!("{} {}: {}", check["name"], check["status"], check["text"].as_str().unwrap())
    };
    assert!(
        ranks("hostfile")
            .starts_with(r#""ranks" "ok": they start on a, b and c, and reach each other. within a: "#)
    );

    cluster.sandbox.write("gone", "a\nnowhere\n").write("odd", "a\nb c\n");
    assert!(ranks("gone").contains("on nowhere, parlab did not start"));
    assert!(cluster.run("parlab doctor --hosts odd").code(2).error().contains("odd: line 2"));

    cluster.hide_library("c", "libmpi.so.40");
    let fault = ranks("hostfile");
    assert!(
        fault.contains(r#""fault""#)
            && fault.contains("On c: error while loading shared libraries")
            && fault.contains("libmpi.so"),
        "{fault}"
    );
}
