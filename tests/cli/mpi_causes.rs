//! What probing inputs and the log of calls show of a wrong mpi solution.

use crate::mpi::{LINEAR, has_mpi, student};
use crate::support::{AssertExt, Sandbox, edited, shipped};

const PLAIN: &str = "labs/mpi-sobel/solution/01-plain/mpi.rs";

type Edit = (&'static str, &'static str);

const OWN_COUNT: Edit = ("(first_row(rank) * width) as Count", "rank as Count * counts[rank]");
const NO_HALO: Edit = (
    "if pixels > 0 {\n        exchange_halos(world,",
    "if pixels > 0 {\n        exchange_halos(&SimpleCommunicator::self_comm(),",
);
const NO_NEXT: Edit = ("rank + 1 < size.min(height)", "false");

fn changed(path: &str, edits: &[Edit]) -> String {
    edits.iter().fold(shipped(path), |text, (from, to)| edited(&text, from, to))
}

fn sobel(edits: &[Edit]) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.run("init . mpi-sobel").code(0);
    sandbox.write("mpi-sobel/mpi.rs", changed(PLAIN, edits));
    sandbox
}

#[track_caller]
fn assert_causes(sandbox: &Sandbox, causes: &[&str], words: &[&str]) {
    let track = sandbox.run("check --json").code(1).track();
    let named: Vec<_> = track["causes"].as_array().unwrap().iter().map(|cause| &cause["diagnosis"]).collect();
    let message = track["message"].as_str().unwrap();
    assert_eq!(named, causes.iter().collect::<Vec<_>>(), "{message}");
    assert!(words.iter().all(|words| message.contains(words)), "{message}");
}

#[test]
fn wrong_displacements_are_shown_as_the_call_had_them_and_spoilt_seams_are_no_second_cause() {
    if has_mpi() {
        let words = "MPI_Scatterv has the counts [27, 18, 18] and the displacements [0, 18, 36]";
        assert_causes(&sobel(&[OWN_COUNT]), &["wrong-displacements"], &[words]);
    }
}

#[test]
fn a_mistake_in_the_filter_hides_none_in_the_strips() {
    if has_mpi() {
        let sandbox = sobel(&[("2.0 * at(x, 1)", "at(x, 1)"), NO_HALO, NO_NEXT, OWN_COUNT]);
        let words = ["gx has the weights (-1 0 1, -1 0 1, -1 0 1)", "row 4 is computed from rows 3 and 4"];
        assert_causes(&sandbox, &["wrong-weights", "missing-halo", "wrong-displacements"], &words);
    }
}

#[test]
fn a_deadlock_says_that_it_takes_a_rank_without_rows() {
    if has_mpi() {
        let sandbox = sobel(&[("rank + 1 < size.min(height)", "rank + 1 < size")]);
        assert_causes(&sandbox, &["unmatched-receive", "ranks-without-rows"], &["it is right for 5 rows"]);
    }
}

#[test]
fn a_rank_without_rows_may_scatter_into_an_empty_vec() {
    if has_mpi() {
        let part = "let mut part = vec![0_u8; pixels];
            root.scatter_varcount_into(&mut part[..]);
            strip[width..][..pixels].copy_from_slice(&part);";
        sobel(&[("root.scatter_varcount_into(&mut strip[width..][..pixels]);", part)]).run("check").code(0);
    }
}

#[test]
fn both_of_two_mistakes_in_a_broadcast_are_named() {
    if has_mpi() {
        let root = ("root: Rank) {", "_: Rank) {\n    let root = 0;");
        let whole = [root, ("&buffer[..*length]", "&buffer[..]"), ("&mut buffer[..*length]", "buffer")];
        assert_causes(&student(&changed(LINEAR, &whole)), &["root-is-zero", "whole-buffer-sent"], &[]);
    }
}

#[test]
fn a_broadcast_that_loses_its_tail_says_from_which_length() {
    if has_mpi() {
        let capped = ("&buffer[..*length]", "&buffer[..(*length).min(4000)]");
        let words = "right with 4,000 bytes, and wrong with 4,001";
        assert_causes(&student(&changed(LINEAR, &[capped])), &["last-piece-lost"], &[words]);
    }
}
