//! The work of all ranks over that of the busiest.

use std::time::Duration;

use parlab_api::wire::Tunable;
use parlab_api::wire::ranks::OWN_TIME;
use parlab_report::{SharedAmong, Sharing};
use parlab_runner::{Call, RankRecord};

use super::input;
use super::run::{Halt, Runs, without_padding};

/// Noise only ever adds to a rank's time, so each rank counts with the least of this many calls.
const CALLS: usize = 4;
/// Where noise could decide the points, they are repeated up to this many.
const MOST_CALLS: usize = 32;

pub(super) fn measure(runs: &mut Runs) -> Result<Sharing, Halt> {
    let lab = runs.solution.lab;
    let mut solution = runs.fresh();
    let call =
        Call { tunables: vec![Tunable { name: OWN_TIME.to_owned(), value: 1 }], ..runs.trial.call.clone() };
    if let Some(needed) = lab.problem.distributed().and_then(|lab| lab.bytes_to_send(&runs.trial.inputs)) {
        let traffic = runs.call(&mut solution, &call)?.ranks.map(|ranks| ranks.traffic).unwrap_or_default();
        let chain = traffic.iter().map(|rank| rank.sent_bytes).max().unwrap_or(0) as f64;
        return Ok(Sharing { among: SharedAmong::Senders, work: needed as f64, chain, ..runs.blank.clone() });
    }
    let alone = input::on_one_rank(lab, runs.seed)?;
    let (mut of_all, mut of_one) = (Vec::new(), Vec::new());
    loop {
        for _ in 0..CALLS {
            of_all.push(runs.call(&mut solution, &call)?.ranks);
        }
        let times = least_times(&of_all);
        let chain = times.iter().copied().fold(0.0, f64::max);
        let sharing = Sharing { work: times.iter().sum(), chain, ..runs.blank.clone() };
        let Some(alone) = &alone else { return Ok(sharing) };
        of_one.extend((0..CALLS).map(|_| solution.call(std::slice::from_ref(alone), &call).ok()?.ranks));
        let sharing = match least_times(&of_one)[..] {
            [needed] => without_padding(sharing, needed, "on one rank"),
            _ => sharing,
        };
        let is_in_doubt = (sharing.none_at..sharing.full_at).contains(&sharing.parallelism());
        if !is_in_doubt || of_all.len() >= MOST_CALLS {
            return Ok(sharing);
        }
    }
}

/// For each rank, the fewest seconds that it computed for.
fn least_times(records: &[Option<RankRecord>]) -> Vec<f64> {
    let times = records.iter().flatten().map(|record| record.own_times.clone());
    let least = times.reduce(|least, next| least.into_iter().zip(next).map(|(a, b)| a.min(b)).collect());
    least.unwrap_or_default().iter().map(Duration::as_secs_f64).collect()
}
