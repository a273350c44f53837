//! Advice from the times at the scored size.

use parlab_base::format::{counted, duration, figure, grouped};
use parlab_base::stats;
use parlab_lab::{BASELINE, REFERENCE};
use parlab_report::{Advice, AdviceId, Measurement, MpiTiming, SOLUTION, Timing};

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
        return on_ranks(timing, mpi).into_iter().collect();
    }
    let found =
        if timing.set_up.is_some() { on_gpu(own, par) } else { on_cpu(&timing.on_threads_input(), own, par) };
    found.into_iter().collect()
}

fn on_gpu(own: &Measurement, par: &Measurement) -> Option<Advice> {
    let of = |measurement: &Measurement| measurement.median(|sample| sample.kernel_seconds);
    let kernels = of(own)?;
    let rival = of(par)?;
    // From host to host, kernels are to blame only if they make up most of the gap.
    if own.host_to_host && 2.0 * (kernels - rival) < own.seconds() - par.seconds() {
        return None;
    }
    let kernels = duration(kernels);
    let rival = duration(rival);
    Some(Advice::new(
        AdviceId::SlowKernels,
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
            AdviceId::OneCoreBusy,
            format!(
                "Only one of the {cores} cores was busy. Is the loop that does the work a parallel one (`par_iter`, `par_chunks_mut`)?"
            ),
        ));
    }
    let own_gain = gain(SOLUTION)?;
    let best_gain = gain(REFERENCE).unwrap_or(cores).min(cores);
    if own_gain < 0.65 * best_gain {
        let serial = 100.0 * stats::serial_share(&timing.scaling(SOLUTION))?;
        let text = format!(
            "{cores} threads make it {} times as fast as one, where the reference gains {}. By Amdahl's law, {serial:.0}% of it runs on one thread at a time. Look for a lock, a shared counter, a sequential copy, or tasks that are too small.",
            figure(own_gain),
            figure(best_gain)
        );
        return Some(Advice::new(AdviceId::PoorScaling, text));
    }
    let alone = timing.scored(BASELINE)?.seconds() / timing.scaling(SOLUTION).first()?.1;
    let text = format!(
        "It uses the cores well, but on one thread it runs at {} times the baseline's speed. The rest of the gap is inside each core: look at the inner loop, and at whether it can use SIMD.",
        figure(alone)
    );
    Some(Advice::new(AdviceId::SlowInnerLoop, text))
}

/// Why a solution that falls short of par does so, where its messages or its threads show it.
fn on_ranks(timing: &Timing, mpi: &MpiTiming) -> Option<Advice> {
    let advice = |id: AdviceId, text: String| Some(Advice::new(id, text));
    let sent = |name: &str| mpi.sent.iter().find(|sent| sent.solution == name);
    let own = sent(SOLUTION)?;
    let par = sent(&timing.par)?;
    if own.messages > par.messages.saturating_mul(50).max(2000) {
        let messages = grouped(own.messages);
        let rival = grouped(par.messages);
        return advice(
            AdviceId::TooManyMessages,
            format!(
                "Your ranks send {messages} messages, where those of {} send {rival}. Each one costs a latency, so send larger ones.",
                timing.par
            ),
        );
    }
    if own.most_bytes as f64 > 1.3 * par.most_bytes as f64 {
        let times = figure(own.most_bytes as f64 / par.most_bytes as f64);
        return advice(
            AdviceId::OneRankSendsTooMuch,
            format!(
                "Your busiest rank sends {times} times the bytes of the busiest in {}, and the others wait for it. Send each rank only what it needs, and let ranks pass data on.",
                timing.par
            ),
        );
    }
    let alone: Vec<_> = timing.of(SOLUTION).filter(|known| known.ranks == Some(1)).collect();
    let one = alone.first()?;
    let all = alone.last().filter(|all| all.threads > 1)?;
    if one.seconds() < 1.15 * all.seconds() {
        return advice(
            AdviceId::OneCoreBusy,
            format!(
                "On one rank, {} are no faster than one. Is the loop over a strip's rows a parallel one (`par_chunks_mut`)?",
                counted(all.threads, "thread", "threads")
            ),
        );
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;
    use parlab_report::Sample;

    /// The advice on four cores, where par takes 1 s on all four and the reference scales perfectly.
    fn advice_for(alone: f64, together: f64, busy_cores: f64) -> Vec<AdviceId> {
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
        assert_eq!(advice_for(16.0, 16.0, 1.0), [AdviceId::OneCoreBusy]);
        assert_eq!(advice_for(16.0, 10.0, 3.5), [AdviceId::PoorScaling]);
        assert_eq!(advice_for(16.0, 4.1, 4.0), [AdviceId::SlowInnerLoop]);
        assert_eq!(advice_for(4.0, 1.1, 4.0), []);
    }
}
