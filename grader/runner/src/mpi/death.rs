//! Finds the rank that died first, and says why. Its peers may die of that, and are only counted.

use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;

use parlab_api::wire::ranks::RankEvent;
use parlab_report::{Diagnosis, Verdict};

use super::deadlock;
use crate::failure::{Failure, shorten};

/// The rules of MPI that a rank may report itself to have broken. Any other fault that it reports is a crash.
const RULES: [Diagnosis; 6] = [
    Diagnosis::CountMismatch,
    Diagnosis::DatatypeMismatch,
    Diagnosis::CollectiveMismatch,
    Diagnosis::MpiFromAThread,
    Diagnosis::OtherWorld,
    Diagnosis::VariesBetweenCalls,
];

/// The first report of each rank's end.
#[derive(Debug, Default)]
pub struct Deaths(Vec<(usize, RankEvent)>);

impl Deaths {
    pub fn add(&mut self, rank: usize, event: RankEvent) {
        if self.0.iter().all(|(known, _)| *known != rank) {
            self.0.push((rank, event));
        }
    }

    /// A peer can notice a closed connection before the dead rank's own end is stamped. So the library's errors,
    /// and the launcher's signal, count as later than any other death.
    pub fn first(&self) -> Option<&(usize, RankEvent)> {
        self.0.iter().min_by_key(|(_, event)| match event {
            RankEvent::Fault { at, diagnosis, .. } => {
                (diagnosis == Diagnosis::MpiError.name() || diagnosis == "machine", *at)
            }
            RankEvent::Ended { at, status } => (*status as i32 == libc::SIGTERM, *at),
            RankEvent::Panicked { at, .. } => (false, *at),
            _ => (true, u64::MAX),
        })
    }

    /// `place` is where the first rank was, `printed` is what it printed, and `on_host` follows its name.
    pub fn failure(&self, place: Option<String>, printed: &str, on_host: &str) -> Option<Box<Failure>> {
        let (rank, event) = self.first()?;
        let at = place.as_ref().map(|place| format!(" at {place}")).unwrap_or_default();
        let mut failure = match event {
            RankEvent::Fault { diagnosis, message, .. } if diagnosis == "machine" => {
                return Some(Failure::machine(format!(
                    "MPI failed: rank {rank}{on_host} {}",
                    shorten(message)
                )));
            }
            RankEvent::Fault { diagnosis, message, .. } => {
                let (verdict, diagnosis) = match Diagnosis::from(diagnosis.as_str()) {
                    rule if RULES.contains(&rule) => (Verdict::Wrong, rule),
                    own @ (Diagnosis::Abort | Diagnosis::NoSendBuffer) => (Verdict::Crashed, own),
                    _ => (Verdict::Crashed, Diagnosis::MpiError),
                };
                let place = place.map(|place| format!(" ({place})")).unwrap_or_default();
                return Some(Failure::new(
                    verdict,
                    diagnosis,
                    format!("rank {rank}{on_host} {}{place}", shorten(message)),
                ));
            }
            RankEvent::Panicked { message, file, .. } => match misuse(message, file) {
                Some((diagnosis, what)) => {
                    Failure::new(Verdict::Crashed, diagnosis, format!("it {what}{at}"))
                }
                None => Failure::panicked(&shorten(message), place),
            },
            RankEvent::Ended { status, .. } => Failure::exited(ExitStatus::from_raw(*status as i32), printed),
            _ => return None,
        };
        if failure.verdict != Verdict::NotStarted {
            let mut later: Vec<_> =
                self.0.iter().map(|death| death.0).filter(|other| other != rank).collect();
            later.sort_unstable();
            let later =
                if later.is_empty() { String::new() } else { format!(", before {}", deadlock::name(&later)) };
            failure.message = format!("rank {rank}{on_host} died first{later}: {}", failure.message);
        }
        Some(failure)
    }
}

/// The `mpi` crate's assertions, in words.
fn misuse(message: &str, file: &str) -> Option<(Diagnosis, &'static str)> {
    let says = |words: &str| message.contains(words);
    Some(if says("r < self.target_size()") {
        (Diagnosis::NoSuchRank, "named a rank that does not exist")
    } else if says("request was dropped") || says("requests have not completed") {
        (Diagnosis::RequestNotAwaited, "dropped a request that it had not waited for")
    } else if says("c + d <= n") {
        (Diagnosis::PartitionTooLarge, "made a partition that reaches past the end of its buffer")
    } else if file.ends_with("src/collective.rs") && says("left") {
        (Diagnosis::WrongFormForRank, "used the form of a collective call that is meant for another rank")
    } else {
        return None;
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_peer_that_reports_a_reset_connection_sooner_is_not_blamed() {
        let mut deaths = Deaths::default();
        let message = "met an error in MPI_Recv: connection reset".to_owned();
        deaths.add(0, RankEvent::Fault { at: 1, diagnosis: Diagnosis::MpiError.into(), message });
        deaths.add(1, RankEvent::Ended { at: 2, status: libc::SIGTERM as u32 });
        deaths.add(2, RankEvent::Ended { at: 3, status: libc::SIGSEGV as u32 });
        assert_eq!(
            deaths.failure(None, "", "").unwrap().message,
            "rank 2 died first, before ranks 0 and 1: it touched memory that is not its own"
        );
    }
}
