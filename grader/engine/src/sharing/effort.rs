//! Asks a cpu solution's process for samples, and reads them.

use parlab_api::wire::Tunable;
use parlab_runner::{Call, Run};

/// [`parlab_api::wire::Effort`], in seconds.
#[derive(Default, Clone, Copy)]
pub(super) struct Seconds {
    pub work: f64,
    pub chain: f64,
    pub serial: f64,
    pub needed: f64,
    pub unchanged: f64,
    pub misled: f64,
}

impl Seconds {
    /// Of calls in which the threads worked together.
    pub fn sum(all: &[Self]) -> Self {
        let of = |field: fn(&Self) -> f64| all.iter().map(field).sum();
        Self {
            work: of(|one| one.work),
            chain: of(|one| one.chain),
            serial: of(|one| one.serial),
            ..Self::default()
        }
    }

    pub fn parallelism(&self) -> f64 {
        self.work / self.chain
    }

    pub fn of(run: &Run) -> Self {
        let seconds = |nanoseconds: u64| nanoseconds as f64 * 1e-9;
        run.effort.as_ref().map_or_else(Self::default, |effort| Self {
            work: seconds(effort.work),
            chain: seconds(effort.chain),
            serial: seconds(effort.serial),
            needed: seconds(effort.needed),
            unchanged: seconds(effort.unchanged),
            misled: seconds(effort.misled),
        })
    }
}

/// `call` on `threads`, with the sampler's tunables, each of which is given in seconds.
pub(super) fn sampled(call: &Call, threads: usize, tunables: &[(&str, f64)]) -> Call {
    let tunable =
        |&(name, seconds): &(&str, f64)| Tunable { name: name.to_owned(), value: (seconds * 1e6) as u32 };
    Call { threads, tunables: tunables.iter().map(tunable).collect(), ..call.clone() }
}
