//! The processor and its timing noise.

use std::hint::black_box;
use std::time::{Duration, Instant};

use parlab_base::{format, os, stats};
use parlab_report::scoring::{MAX_SPREAD, MIN_BUSY_SHARE};
use serde::{Deserialize, Serialize};

use super::check::{Check, Status, gibibytes};
use super::diagnosis::Diagnosis;

const SAMPLES: usize = 15;
const SAMPLE_TIME: Duration = Duration::from_millis(10);

#[derive(Debug, Serialize, Deserialize)]
pub struct Processor {
    name: Option<String>,
    /// Those that this process may use.
    cores: usize,
    pub cores_online: usize,
    /// A container's or a job's allowance, in cores.
    quota: Option<f64>,
    memory_bytes: Option<u64>,
    pub simd: String,
    /// Between the quartiles of the times of a fixed loop on every core, as a share of the median.
    spread: f64,
    /// The cores that this loop really got.
    busy_cores: Option<f64>,
}

fn spin(iterations: u64) -> Duration {
    let started = Instant::now();
    black_box((0..iterations).fold(1, |state: u64, iteration| black_box(state.wrapping_mul(31) ^ iteration)));
    started.elapsed()
}

impl Processor {
    pub fn measure() -> Self {
        const TRIAL_ITERATIONS: u64 = 100_000;
        let quickest =
            (0..5).map(|_| spin(TRIAL_ITERATIONS)).min().unwrap_or_default().max(Duration::from_micros(10));
        let iterations = (TRIAL_ITERATIONS as f64 * SAMPLE_TIME.div_duration_f64(quickest)) as u64;
        let cores = os::cores();
        let before = os::cpu_time(std::process::id());
        let times: Vec<_> = std::thread::scope(|scope| {
            let sample = || [(); SAMPLES].map(|()| spin(iterations).as_secs_f64());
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
        Check::problem("timing", Status::Warning, Diagnosis::Noisy, text)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_jittery_or_starved_loop_is_noise() {
        let status = |spread, busy| {
            Processor {
                name: None,
                cores: 4,
                cores_online: 4,
                quota: None,
                memory_bytes: None,
                simd: "AVX2".to_owned(),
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
