//! Says what each rank of a stuck job is waiting for, and names the pattern.

use parlab_api::wire::ranks::{ANY, BlockedCall, PendingOperation};
use parlab_base::format;
use parlab_report::Diagnosis;

/// What a rank was doing when the grader gave up.
#[derive(Debug, Clone, PartialEq)]
pub enum RankState {
    /// With the place in the solution, or nothing.
    Waiting(BlockedCall, String),
    Returned,
    Computing,
}

impl RankState {
    fn needs(&self) -> &[PendingOperation] {
        if let Self::Waiting(wait, _) = self { &wait.needs } else { &[] }
    }

    /// What follows "rank 1", and what follows "ranks 1 and 2".
    fn words(&self) -> [String; 2] {
        let Self::Waiting(BlockedCall { call, needs, .. }, place) = self else {
            let (one, many) = match self {
                Self::Returned => ("has returned", "have returned"),
                _ => ("is busy in its own code", "are busy in their own code"),
            };
            return [one.to_owned(), many.to_owned()];
        };
        let rank = |rank: u32| if rank == ANY { "any rank".to_owned() } else { format!("rank {rank}") };
        let tag = |tag: u32| if tag == ANY || tag == 0 { String::new() } else { format!(" with tag {tag}") };
        let mut aims: Vec<String> = needs
            .iter()
            .filter_map(|need| match need {
                &PendingOperation::Send { to, tag: own, bytes } => {
                    let bytes = format::counted(bytes as usize, "byte", "bytes");
                    Some(format!("to send {bytes} to {}{}", rank(to), tag(own)))
                }
                &PendingOperation::Receive { from, tag: own } => {
                    Some(format!("to receive from {}{}", rank(from), tag(own)))
                }
                PendingOperation::Collective { call: started } => {
                    (started != call).then(|| format!("to finish {started}"))
                }
            })
            .collect();
        aims.dedup();
        let place = if place.is_empty() { String::new() } else { format!(" at {place}") };
        let rest = format!("in {call}{place} {}", format::listed(&aims));
        ["waits", "wait"].map(|verb| format!("{verb} {}", rest.trim_end()))
    }
}

/// `rank 3`, or `ranks 1, 2 and 3`.
pub fn name(ranks: &[usize]) -> String {
    let numbers: Vec<_> = ranks.iter().map(usize::to_string).collect();
    format!("{} {}", if ranks.len() == 1 { "rank" } else { "ranks" }, format::listed(&numbers))
}

/// Every rank, with those that do the same together.
pub fn describe(ranks: &[RankState], on_hosts: &dyn Fn(&[usize]) -> String) -> String {
    let firsts = (0..ranks.len()).filter(|&rank| !ranks[..rank].contains(&ranks[rank]));
    let clause = |first: usize| {
        let alike: Vec<_> = (first..ranks.len()).filter(|&rank| ranks[rank] == ranks[first]).collect();
        format!("{}{} {}", name(&alike), on_hosts(&alike), ranks[first].words()[usize::from(alike.len() > 1)])
    };
    firsts.map(clause).collect::<Vec<_>>().join("; ")
}

/// Whether data may be moving between these ranks, each of which is waiting or, as `None`, has returned.
pub fn may_move(ranks: &[Option<&BlockedCall>]) -> bool {
    let of = |rank: usize| {
        ranks.get(rank).copied().flatten().into_iter().flat_map(|wait| wait.needs.iter().chain(&wait.pending))
    };
    let takes = |need: &PendingOperation, sender: usize, sent: u32| match *need {
        PendingOperation::Receive { from, tag } => {
            [ANY, sender as u32].contains(&from) && [ANY, sent].contains(&tag)
        }
        _ => false,
    };
    let is_met = |rank: usize, need: &PendingOperation| match *need {
        PendingOperation::Send { to, tag, .. } => of(to as usize).any(|other| takes(other, rank, tag)),
        PendingOperation::Receive { .. } => false,
        // A blocking call is listed only while the ranks gather for it. An immediate one may be under way.
        PendingOperation::Collective { ref call } => {
            call.starts_with("MPI_I")
                && (0..ranks.len()).any(|other| other != rank && of(other).any(|own| own == need))
        }
    };
    ranks.iter().flatten().any(|wait| wait.needs.is_empty())
        || (0..ranks.len()).any(|rank| of(rank).any(|need| is_met(rank, need)))
}

/// The diagnosis of ranks that have all either returned or stopped for good.
pub fn diagnose(ranks: &[RankState]) -> Diagnosis {
    let edges = |wanted: fn(&PendingOperation) -> Option<u32>| -> Vec<(usize, usize)> {
        let of = |(rank, doing): (usize, &RankState)| {
            doing.needs().iter().filter_map(wanted).map(|peer| (rank, peer as usize)).collect::<Vec<_>>()
        };
        ranks.iter().enumerate().flat_map(of).collect()
    };
    let sends = edges(|need| if let PendingOperation::Send { to, .. } = *need { Some(to) } else { None });
    let receives =
        edges(|need| if let PendingOperation::Receive { from, .. } = *need { Some(from) } else { None });
    let is_collective = |doing: &RankState| {
        doing.needs().iter().any(|need| matches!(need, PendingOperation::Collective { .. }))
    };
    // A peer that has returned, or has gone on to a collective call, is done with messages for now.
    let has_moved_on = |&(_, peer): &(usize, usize)| {
        ranks.get(peer).is_none_or(|doing| *doing == RankState::Returned || is_collective(doing))
    };
    if sends
        .iter()
        .any(|&(from, to)| receives.contains(&(to, from)) || receives.contains(&(to, ANY as usize)))
    {
        Diagnosis::TagMismatch
    } else if has_cycle(&sends) {
        Diagnosis::BothSendFirst
    } else if has_cycle(&receives) {
        Diagnosis::BothReceiveFirst
    } else if ranks.iter().any(is_collective) && sends.is_empty() && receives.is_empty() {
        Diagnosis::CollectiveSkipped
    } else if sends.iter().any(has_moved_on) {
        Diagnosis::UnmatchedSend
    } else if receives.iter().any(has_moved_on) {
        Diagnosis::UnmatchedReceive
    } else {
        Diagnosis::Deadlock
    }
}

/// An edge that leads to no other edge is on no cycle, so whatever outlasts their removal is.
fn has_cycle(edges: &[(usize, usize)]) -> bool {
    let onward = |&&(_, to): &&(usize, usize)| edges.iter().any(|&(from, _)| from == to);
    let kept: Vec<_> = edges.iter().filter(onward).copied().collect();
    !kept.is_empty() && (kept.len() == edges.len() || has_cycle(&kept))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sending(to: u32) -> RankState {
        let needs = vec![PendingOperation::Send { to, tag: 0, bytes: 1 }];
        RankState::Waiting(
            BlockedCall { call: "MPI_Send".to_owned(), needs, pending: Vec::new() },
            String::new(),
        )
    }

    #[test]
    fn a_transfer_that_is_under_way_is_never_a_deadlock_however_slow() {
        let wait = |needs: &[PendingOperation], pending: &[PendingOperation]| BlockedCall {
            call: String::new(),
            needs: needs.into(),
            pending: pending.into(),
        };
        let send = [PendingOperation::Send { to: 1, tag: 7, bytes: 1 }];
        let from = |from, tag| [PendingOperation::Receive { from, tag }];
        let moves = |first: BlockedCall, second: BlockedCall| may_move(&[Some(&first), Some(&second), None]);
        assert!(moves(wait(&send, &[]), wait(&from(0, 7), &[])));
        assert!(moves(wait(&from(1, 0), &send), wait(&from(ANY, ANY), &[])));
        assert!(moves(wait(&[], &[]), wait(&from(0, 0), &[])));
        assert!(!moves(wait(&send, &[]), wait(&from(0, 8), &[])));
        assert!(!moves(wait(&send, &[]), wait(&from(2, 7), &[])));
    }

    #[test]
    fn a_ring_of_sends_is_a_cycle_and_a_chain_of_them_is_not() {
        assert_eq!(diagnose(&[sending(1), sending(2), sending(3), sending(1)]), Diagnosis::BothSendFirst);
        assert_eq!(
            diagnose(&[sending(1), sending(2), sending(3), RankState::Returned]),
            Diagnosis::UnmatchedSend
        );
    }
}
