//! The processor, its timing noise, and confinement.

use std::hint::black_box;
use std::time::{Duration, Instant};

use parlab_base::{format, layer, os, stats};
use parlab_report::scoring::{MAX_SPREAD, MIN_BUSY_SHARE};
use parlab_sandbox::Confinement;
use serde::{Deserialize, Serialize};

use super::{Check, Status, gibibytes};

const SAMPLES: usize = 15;
const SAMPLE_TIME: Duration = Duration::from_millis(10);

#[derive(Debug, Serialize, Deserialize)]
pub struct Processor {
    pub name: Option<String>,
    /// Those that this process may use.
    pub cores: usize,
    pub cores_online: usize,
    /// A container's or a job's allowance, in cores.
    pub quota: Option<f64>,
    pub memory_bytes: Option<u64>,
    pub simd: String,
    /// Between the quartiles of the times of a fixed loop on every core, as a share of the median.
    pub spread: f64,
    /// The cores that this loop really got.
    pub busy_cores: Option<f64>,
}

fn spin(turns: u64) -> Duration {
    let started = Instant::now();
    black_box((0..turns).fold(1, |state: u64, turn| black_box(state.wrapping_mul(31) ^ turn)));
    started.elapsed()
}

impl Processor {
    pub fn measure() -> Self {
        const TRIAL_TURNS: u64 = 100_000;
        let quickest =
            (0..5).map(|_| spin(TRIAL_TURNS)).min().unwrap_or_default().max(Duration::from_micros(10));
        let turns = (TRIAL_TURNS as f64 * SAMPLE_TIME.div_duration_f64(quickest)) as u64;
        let cores = os::cores();
        let before = os::cpu_time(std::process::id());
        let times: Vec<_> = std::thread::scope(|scope| {
            let sample = || [(); SAMPLES].map(|()| spin(turns).as_secs_f64());
            let threads: Vec<_> = (0..cores).map(|_| scope.spawn(sample)).collect();
            threads.into_iter().flat_map(|thread| thread.join()).flatten().collect()
        });
        let used = os::cpu_time(std::process::id()).zip(before).map(|(after, before)| after - before);
        Self {
            name: os::processor_name(),
            cores,
            cores_online: os::cores_online().max(cores),
            quota: os::cpu_quota(),
            memory_bytes: os::memory_bytes(),
            simd: os::simd().to_owned(),
            spread: stats::spread(&times),
            busy_cores: used
                .map(|used| (used.as_secs_f64() / times.iter().sum::<f64>()).min(1.0) * cores as f64),
        }
    }

    pub fn checks(&self) -> Vec<Check> {
        let facts = [
            self.name.clone(),
            Some(format!("{} of {}", self.cores, format::counted(self.cores_online, "core", "cores"))),
            Some(
                self.quota
                    .map_or("no quota".to_owned(), |cores| format!("a quota of {}", format::trimmed(cores))),
            ),
            Some(self.simd.clone()),
            self.memory_bytes.map(|bytes| format!("{} of memory", gibibytes(bytes))),
        ];
        vec![
            Check::ok("processor", facts.into_iter().flatten().collect::<Vec<_>>().join(", ")),
            self.timing(),
        ]
    }

    /// By the measures that decide whether points for speed are withheld.
    fn timing(&self) -> Check {
        let mut seen = format!("the times of a fixed loop spread by {:.0}%", self.spread * 100.0);
        if let Some(busy) = self.busy_cores {
            seen += &format!(", and it got {busy:.1} of {}", format::counted(self.cores, "core", "cores"));
        }
        let is_starved = self.busy_cores.is_some_and(|busy| busy < MIN_BUSY_SHARE * self.cores as f64);
        if self.spread <= MAX_SPREAD && !is_starved {
            return Check::ok("timing", seen);
        }
        let text = format!(
            "{seen}, so points for speed may be withheld; close other programs, or ask for a whole node"
        );
        Check::problem("timing", Status::Warning, "noisy", text)
    }
}

/// The layers that a class would be graded under.
pub fn confinement() -> (Check, Option<Confinement>) {
    let weak = |text: String| Check::problem("confinement", Status::Warning, "weak-confinement", text);
    // An empty folder stands in for the cache, whose mode would otherwise be changed.
    let Ok(cache) = tempfile::tempdir() else {
        let text = "no temporary folder can be made; set TMPDIR to one that you can write";
        return (Check::problem("confinement", Status::Fault, "no-temporary-folder", text), None);
    };
    let confinement = match Confinement::new(cache.path()) {
        Ok(confinement) => confinement,
        Err(error) => return (weak(error.message), None),
    };
    let layers = layer::describe(confinement.layers());
    let check = match confinement.check_protects(&[]) {
        Ok(()) => Check::ok("confinement", layers),
        Err(refusal) => weak(format!("{layers} A class is refused: {refusal}")),
    };
    (check, Some(confinement))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_jittery_or_starved_loop_is_noise() {
        let status = |spread, busy| {
            let name = None;
            let quota = None;
            let memory_bytes = None;
            let simd = String::new();
            Processor {
                name,
                cores: 4,
                cores_online: 4,
                quota,
                memory_bytes,
                simd,
                spread,
                busy_cores: Some(busy),
            }
            .timing()
            .status
        };
        assert_eq!(
            [status(0.02, 3.9), status(0.4, 3.9), status(0.02, 2.0)],
            [Status::Ok, Status::Warning, Status::Warning]
        );
    }
}
