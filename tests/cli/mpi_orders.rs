//! Solutions that take whichever message comes first.

use assert_cmd::assert::OutputAssertExt;

use crate::mpi::{has_mpi, student};
use crate::support::{AssertExt, Sandbox, edited, shipped};

const ANY_SOURCE: &str = "labs/mpi-broadcast/mistakes/any-source/mpi.rs";
const RECEIVE: &str = "*length = peer.receive::<usize>().0;";

/// Each way to take the length from any rank. With `BARRIER`, calls cannot mix, and the tree is right.
fn tree_that_receives_in_many_ways() -> Sandbox {
    let ways = r#"*length = match std::env::var("WAY").unwrap().as_str() {
                "probe" => world.process_at_rank(peer.probe().source_rank()).receive::<usize>().0,
                "vector" => peer.receive_vec::<usize>().0[0],
                "immediate" => peer.immediate_receive::<usize>().get().0,
                _ => loop {
                    if let Some(status) = peer.immediate_probe() {
                        break world.process_at_rank(status.source_rank()).receive::<usize>().0;
                    }
                    std::thread::sleep(std::time::Duration::from_micros(50));
                },
            };"#;
    let end = "        step *= 2;\n    }\n";
    let barrier = format!("{end}    if std::env::var_os(\"BARRIER\").is_some() {{ world.barrier() }}\n");
    student(&edited(&edited(&shipped(ANY_SOURCE), RECEIVE, ways), end, &barrier))
}

#[test]
fn a_wildcard_that_lets_calls_mix_fails_and_so_does_its_reproduce_command() {
    if !has_mpi() {
        return;
    }
    let sandbox = student(&shipped(ANY_SOURCE));
    let first = sandbox.run("check --json").code(1);
    assert_eq!(first.outcome(), "wrong: calls-mix");
    let track = first.track();
    let message = track["message"].as_str().unwrap();
    assert!(message.contains("mpi.rs:22 takes any rank's message, and got one that rank"), "{message}");
    let command = track["reproduce"].as_str().unwrap().strip_prefix("parlab ").unwrap();
    assert_eq!(sandbox.run(&format!("{command} --json")).code(1).outcome(), "wrong: calls-mix");
}

#[test]
fn every_form_of_wildcard_is_tried_and_passes_where_it_is_right() {
    if !has_mpi() {
        return;
    }
    let sandbox = tree_that_receives_in_many_ways();
    for way in ["probe", "vector", "immediate", "polling"] {
        let mut check = sandbox.command("check --case four-ranks --json");
        assert_eq!(check.env("WAY", way).assert().outcome(), "wrong: calls-mix", "{way}");
        assert_eq!(check.env("BARRIER", "1").assert().outcome(), "passed", "{way}");
    }
}

#[test]
fn strips_that_are_taken_to_arrive_in_order_fail_and_those_placed_by_their_sender_pass() {
    if !has_mpi() {
        return;
    }
    let check = |solution| {
        let case = "--case one-row-over --precision f32";
        Sandbox::new().run(&format!("check mpi-sobel --solution {solution} {case} --json")).outcome()
    };
    assert_eq!(
        ["gathers-in-arrival-order", "overlapping-strips"].map(check),
        ["wrong: arrival-order", "passed"]
    );
}
