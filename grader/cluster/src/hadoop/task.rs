//! The native side of a map task. It lives as long as the task, and so does the solution's GPU context.

use std::io::{self, BufReader};
use std::time::Duration;

use parlab_base::error::{Error, Exit, OrMachine, Result};
use parlab_engine::stream::{self, Reading};
use parlab_engine::{Context, Solution};
use parlab_reference::{Precision, Settings};
use parlab_runner::Call;

use super::frames::{FrameWriter, read_record};
use crate::doctor::{MachineReport, Requirements};

/// The hidden command that a map task runs.
pub const COMMAND: &str = "__map";
/// The bundle of the solution, in a task's working folder.
pub const BUNDLE: &str = "job.bundle";
/// The counter of the tasks that ran on a device is this, and then its name.
pub(super) const TASKS_ON: &str = "tasks on ";

/// Answers the mapper until it has sent its last record.
pub fn serve(context: &Context, mut solution: Solution, call: &Call) -> Result<()> {
    // On a node whose driver is broken, the simulator would take days where the job should fail.
    if let Some(trouble) = solution.device_name().and_then(|_| context.gpus().ok()?.trouble.as_ref()) {
        return Err(Error::machine(trouble));
    }
    let reading = Reading { options: Settings::default(), precision: Precision::F64 };
    let mut input = BufReader::with_capacity(1 << 16, io::stdin());
    let mut frames = FrameWriter::stdout();
    let records = std::iter::from_fn(move || {
        read_record(&mut input).or_machine("read the mapper's records").transpose()
    });
    let (totals, outcome) = stream::run(&mut solution, call, &reading, records, &mut frames);
    outcome?;
    for (bin, &count) in totals.histogram.iter().enumerate() {
        frames.histogram_bin(bin, count)?;
    }
    let device = format!("{TASKS_ON}{}", solution.device_name().unwrap_or("CPU"));
    let counters =
        [("items", totals.done), ("skipped", totals.skipped), ("work", totals.work as u64), (&device, 1)];
    for (name, count) in counters {
        frames.counter(name, count)?;
    }
    frames.flush()
}

/// Adds to a fault of the node's GPU or libraries what `parlab doctor` finds there.
pub fn with_doctor_findings(error: Error) -> Error {
    if error.exit != Exit::Machine {
        return error;
    }
    let requirements = Requirements { checks: Vec::new(), cards: 0, time_limit: Duration::from_secs(30) };
    let report = MachineReport::collect(&requirements);
    let findings = report
        .gpu_problems()
        .map(|check| format!("\n`parlab doctor` there says of {}: {}", check.name, check.text));
    Error::machine(format!("{error}{}", findings.collect::<String>()))
}
