//! Asks the driver and the cards, always in a device process with a time limit: a broken one can hang or crash
//! whoever calls it.

use std::time::Duration;

use parlab_cuda::{Card, MeasuredCard, OpenError, Toolchain};
use parlab_report::Verdict;
use parlab_sandbox::{Ended, OutputPipe, Sandbox};
use serde::de::DeserializeOwned;

use super::health::{CardFault, HealthyCard};
use super::launch::{Launch, LaunchResult};
use super::messages::{DeviceTask, Probed};
use super::process::DeviceProcess;
use crate::failure::{Failure, Outcome};

/// Enough for the simulator's memory and its record of who touched what, or for the largest buffer.
const LAUNCH_MEMORY_BYTES: u64 = 20 << 30;

const OUTPUT_BYTES: usize = 8 << 20;

fn start(sandbox: Option<Sandbox>, task: &DeviceTask) -> Outcome<DeviceProcess> {
    DeviceProcess::spawn(sandbox, task, OutputPipe::new(OUTPUT_BYTES).map_err(Failure::machine)?, Vec::new())
}

fn ask<T: DeserializeOwned>(sandbox: Option<Sandbox>, task: &DeviceTask, time_limit: Duration) -> Outcome<T> {
    start(sandbox, task)?.answer(time_limit, || Failure::new(Verdict::TimedOut, None, "it did not answer"))
}

/// The cards that `CUDA_VISIBLE_DEVICES` allows, in the order of their numbers.
pub fn list_cards(time_limit: Duration) -> Probed {
    if Card::driver_version().is_none() {
        return Card::probe();
    }
    ask(None, &DeviceTask::Probe, time_limit).unwrap_or_else(|failure| match failure.verdict {
        Verdict::TimedOut => Err(OpenError::Hangs),
        _ => Err(OpenError::Failed(failure.message)),
    })
}

/// Runs the known-answer kernel on a card, or with no `ordinal` on the simulator. A `sandbox` confines it.
pub fn test_device(
    toolchain: &Toolchain,
    ordinal: Option<u32>,
    sandbox: Option<Sandbox>,
    time_limit: Duration,
) -> Result<HealthyCard, CardFault> {
    let policy = sandbox.as_ref().map(|sandbox| Box::new(sandbox.policy.clone()));
    let task = DeviceTask::TestCard { toolchain: toolchain.clone(), ordinal, policy };
    ask(sandbox, &task, time_limit).unwrap_or_else(|failure| match failure.verdict {
        Verdict::TimedOut => Err(CardFault::Hangs(time_limit)),
        _ => Err(CardFault::Fails(failure.message.trim_end_matches([':', ' ']).to_owned())),
    })
}

/// Runs the microbenchmarks for estimates on a card.
pub fn measure_card(
    toolchain: &Toolchain,
    ordinal: u32,
    name: &str,
    time_limit: Duration,
) -> Outcome<MeasuredCard> {
    let task = DeviceTask::MeasureCard { toolchain: toolchain.clone(), ordinal, name: name.to_owned() };
    ask::<parlab_cuda::Result<_>>(None, &task, time_limit)?
        .map_err(|error| Failure::on_device(error, None, &[]))
}

/// Launches one kernel, outside any lab.
pub fn launch(launch: &Launch, time_limit: Duration) -> Outcome<LaunchResult> {
    let mut process = start(None, &DeviceTask::Launch(Box::new(launch.clone())))?;
    let over_limit = |what: &str| Failure::new(Verdict::OverLimit, None, format!("it {what}"));
    let mut result: LaunchResult =
        process.receive(time_limit, LAUNCH_MEMORY_BYTES)?.map_err(|limit| match limit {
            Ended::OutOfMemory => over_limit("took too much memory to compile or run"),
            Ended::TooMuchOutput => over_limit("printed too much"),
            Ended::Violation(excess) => over_limit(excess),
            Ended::OutOfTime | Ended::Exited(_) => {
                let message =
                    format!("it was still running after {time_limit:?}; `--time-limit` allows more");
                Failure::new(Verdict::TimedOut, None, message)
            }
        })?;
    // On a card it is the driver that prints, straight to the process's output.
    result.trace.printed += &process.printed();
    Ok(result)
}
