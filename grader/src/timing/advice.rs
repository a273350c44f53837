//! Why a right solution is slow, where that can be measured.

use parlab_cuda::{OperationKind, Trace};
use parlab_reference::{Lab, Values};

use super::stats;
use crate::course::{BASELINE, REFERENCE};
use crate::report::{Advice, Measurement, SOLUTION, Timing};
use crate::words::{duration, figure};

/// With fewer steps than this, a solution's set-up copies could pass for copies in the loop.
const TELLING_STEPS: u64 = 10;

/// What a device's record shows, with or without a clock.
pub fn from_trace(lab: &dyn Lab, inputs: &Values, trace: &Trace) -> Vec<Advice> {
    let count = |kind| trace.total(kind).count;
    let mut found = Vec::new();
    if count(OperationKind::Context) > 0 {
        let text = "`Gpu::new()` sets up a context and loads the kernels again, which takes a card a large part of a second each time. Use the `Gpu` that your function is given.";
        found.push(Advice::new("context-in-loop", text));
    }
    found.extend(lab.batches().and_then(|batches| super::pipeline::next_step(batches, inputs, trace)));
    let steps = lab.dynamics().map_or(0, |dynamics| inputs.count(dynamics.steps_parameter()) as u64);
    let (copies, allocations) =
        (count(OperationKind::Upload).max(count(OperationKind::Download)), count(OperationKind::Alloc));
    if steps >= TELLING_STEPS && copies >= steps {
        let all = count(OperationKind::Upload) + count(OperationKind::Download);
        found.push(Advice::new("copies-in-loop", format!("{steps} steps made {all} copies between host and device. Copy in once, keep the data on the device, and copy out at the end.")));
    } else if steps >= TELLING_STEPS && allocations >= steps {
        found.push(Advice::new("allocation-in-loop", format!("{steps} steps made {allocations} allocations on the device. Allocate before the loop, and reuse the buffers.")));
    }
    found
}

/// What the times at the scored size show, for a solution that falls short of par.
pub fn from_timing(timing: &Timing) -> Vec<Advice> {
    let (Some(own), Some(par)) = (timing.scored(SOLUTION), timing.scored(&timing.par)) else {
        return Vec::new();
    };
    // One quick sample shows that the slow ones were the machine's doing.
    if own.judged_times().iter().any(|&seconds| seconds <= 1.25 * par.judged_seconds()) {
        return Vec::new();
    }
    if let Some(mpi) = &timing.mpi {
        return super::mpi::advice(timing, mpi).into_iter().collect();
    }
    let found = if timing.set_up.is_some() { on_gpu(own, par) } else { on_cpu(timing, own, par) };
    found.into_iter().collect()
}

fn on_gpu(own: &Measurement, par: &Measurement) -> Option<Advice> {
    let of = |measurement: &Measurement| measurement.median(|sample| sample.kernel_seconds);
    let (kernels, rival) = (of(own)?, of(par)?);
    // From host to host, kernels are to blame only if they make up most of the gap.
    if own.host_to_host && 2.0 * (kernels - rival) < own.seconds() - par.seconds() {
        return None;
    }
    let (kernels, rival) = (duration(kernels), duration(rival));
    Some(Advice::new(
        "slow-kernels",
        format!(
            "Your kernels take {kernels}, and those of {} take {rival}. `parlab profile` shows which lines cost the most.",
            par.solution
        ),
    ))
}

fn on_cpu(timing: &Timing, own: &Measurement, par: &Measurement) -> Option<Advice> {
    let cores = timing.cores as f64;
    let gain = |name: &str| Some(timing.scaling(name).first()?.1 / timing.scored(name)?.seconds());
    // Par's calls may be so short that a sleeping core often wakes too late for them, so its best one counts.
    let busy = par.samples.iter().filter_map(|sample| Some(sample.cpu_seconds? / sample.seconds));
    let one_core_busy = match (own.busy_cores(), busy.reduce(f64::max)) {
        (Some(own), Some(par)) => own < 1.15 && par > 1.5,
        _ => gain(SOLUTION) < Some(1.1) && gain(REFERENCE) > Some(1.5),
    };
    if one_core_busy {
        return Some(Advice::new(
            "one-core-busy",
            format!(
                "Only one of the {cores} cores was busy. Is the loop that does the work a parallel one (`par_iter`, `par_chunks_mut`)?"
            ),
        ));
    }
    let (own_gain, best_gain) = (gain(SOLUTION)?, gain(REFERENCE).unwrap_or(cores).min(cores));
    if own_gain < 0.65 * best_gain {
        let serial = 100.0 * stats::serial_share(&timing.scaling(SOLUTION))?;
        let text = format!(
            "{cores} threads make it {} times as fast as one, where the reference gains {}. By Amdahl's law, {serial:.0}% of it runs on one thread at a time. Look for a lock, a shared counter, a sequential copy, or tasks that are too small.",
            figure(own_gain),
            figure(best_gain)
        );
        return Some(Advice::new("poor-scaling", text));
    }
    let alone = timing.scored(BASELINE)?.seconds() / timing.scaling(SOLUTION).first()?.1;
    let text = format!(
        "It uses the cores well, but on one thread it runs at {} times the baseline's speed. The rest of the gap is inside each core: look at the inner loop, and at whether it can use SIMD.",
        figure(alone)
    );
    Some(Advice::new("slow-inner-loop", text))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::report::Sample;

    /// The advice on four cores, where par takes 1 s on all four and the reference scales perfectly.
    fn advice_for(alone: f64, together: f64, busy_cores: f64) -> Vec<String> {
        let measured = |name: &str, threads: usize, seconds: f64, busy: f64| Measurement {
            solution: name.to_owned(),
            threads,
            samples: vec![Sample { seconds, cpu_seconds: Some(seconds * busy), ..Sample::default() }],
            ..Measurement::default()
        };
        let measurements = vec![
            measured(SOLUTION, 1, alone, 1.0),
            measured(SOLUTION, 4, together, busy_cores),
            measured(REFERENCE, 1, 2.0, 1.0),
            measured(REFERENCE, 4, 0.5, 4.0),
            measured("par", 4, 1.0, 4.0),
            measured(BASELINE, 4, 16.0, 1.0),
        ];
        let timing = Timing { cores: 4, par: "par".to_owned(), measurements, ..Timing::default() };
        from_timing(&timing).into_iter().map(|advice| advice.id).collect()
    }

    #[test]
    fn each_way_of_being_slow_is_told_apart_and_a_quick_solution_hears_nothing() {
        assert_eq!(advice_for(16.0, 16.0, 1.0), ["one-core-busy"]);
        assert_eq!(advice_for(16.0, 10.0, 3.5), ["poor-scaling"]);
        assert_eq!(advice_for(16.0, 4.1, 4.0), ["slow-inner-loop"]);
        assert_eq!(advice_for(4.0, 1.1, 4.0), [""; 0]);
    }
}
