//! Counts what a gpu solution does on the simulator, and sets that against the lab's limits.

use parlab_base::error::Result;
use parlab_base::{format, terminal};
use parlab_cuda::{Counters, SimulatorMode, Toolchain, Trace};
use parlab_lab::manifest::{Case, CounterPlan};
use parlab_report::{CaseReport, CounterReport, Measure, Timeline};
use parlab_runner::{Call, Outcome};

use crate::advice::overlap;
use crate::context::Context;
use crate::solution::Solution;

/// What counting has shown. It fails nothing.
#[derive(Debug, Clone, Default)]
pub struct Counted {
    pub report: Option<CounterReport>,
    /// In a lab that is timed from host to host.
    pub timeline: Option<Timeline>,
    /// Why nothing could be counted.
    pub note: Option<String>,
}

/// What the simulator counts while a gpu solution runs `case`, in the lab's first precision.
pub fn profile(solution: &Solution, case: &Case, seed: u64) -> Result<Outcome<Trace>> {
    let lab = solution.lab;
    let mut counting = solution.with_device(|device| device.simulate(SimulatorMode::Profile));
    terminal::progress(&format!("{} {}: counting on the simulator", lab.name, solution.track));
    let inputs = lab.inputs(case, case.precision.or(lab.precisions()[0]), seed, 0)?;
    Ok(counting
        .call(&[inputs], &Call::within(counting.case_limit()))
        .map(|run| run.trace.unwrap_or_default()))
}

/// `ran` is the cases that the solution has passed.
pub(super) fn count(
    context: &Context,
    solution: &Solution,
    toolchain: &Toolchain,
    plan: &CounterPlan,
    ran: &[CaseReport],
    seed: u64,
) -> Result<Counted> {
    let case = solution.lab.case(plan.case.get_ref())?;
    let trace = match profile(solution, case, seed)? {
        Ok(trace) => trace,
        Err(failure) => {
            let note = format!("The counters could not be read: {}", format::sentence(&failure.message));
            return Ok(Counted { note: Some(note), ..Counted::default() });
        }
    };
    let timeline = solution.lab.manifest.is_host_to_host().then(|| {
        let input = ran.iter().find(|ran| ran.name == case.name()).map(|ran| format!(": {}", ran.input));
        Timeline::new(format!("Case {}{}", case.name(), input.unwrap_or_default()), &trace)
    });
    let kernel_file = solution.submission.kernel_file();
    let report = CounterReport {
        case: case.name().to_owned(),
        compiler: context.kernel_compiler(&solution.submission),
        comparable: toolchain.is_nvrtc(),
        measures: [measures(&trace.counters(), plan), overlap::measures(&trace, plan)].concat(),
        profiles: trace.profiles.into_iter().map(|profile| profile.beside(&kernel_file)).collect(),
        kernel_file,
        kernel_source: solution.submission.kernel().unwrap_or_default().to_owned(),
    };
    Ok(Counted { report: Some(report), timeline, note: None })
}

fn measures(counters: &Counters, plan: &CounterPlan) -> Vec<Measure> {
    let measure = |name: &str, count: u64, out_of: u64, limit: Option<f64>| {
        Some(Measure { name: name.to_owned(), value: count as f64 / out_of.max(1) as f64, limit: limit? })
    };
    let sectors = counters.global_load_sectors + counters.global_store_sectors;
    let ideal = counters.global_load_ideal_sectors + counters.global_store_ideal_sectors;
    let all = [
        measure("sectors_over_ideal", sectors, ideal, plan.sectors_over_ideal),
        measure(
            "conflicts_per_request",
            counters.bank_conflicts(),
            counters.shared_load_requests + counters.shared_store_requests,
            plan.conflicts_per_request,
        ),
        measure("divergent_share", counters.divergent_branches, counters.branches, plan.divergent_share),
    ];
    all.into_iter().flatten().collect()
}
