//! The hidden command behind `parlab_api::gpu::on_simulator`. What it prints is the test's message.

use std::path::Path;

use clap::Args;
use parlab_base::error::{Error, Exit, Result};
use parlab_base::{files, format, terminal};
use parlab_lab::Submission;
use parlab_lab::helpers::rust::tokens;
use parlab_reference::Precision;
use parlab_report::describe_finding;
use parlab_runner::device::alone;
use parlab_runner::device::lease::Lease;
use parlab_runner::device::spec::DeviceChoice;

use super::options::MachineOptions;

#[derive(Debug, Args)]
pub struct TestDevice {
    control: i32,
    channel: i32,
    pool: i32,
    #[arg(long)]
    real: Option<Precision>,
    #[arg(long, env = "PARLAB_OFFLINE", value_parser = clap::builder::FalseyValueParser::new())]
    offline: bool,
}

/// What `Real` is in the crate that is being tested.
fn real_of_crate() -> Option<Precision> {
    let root = files::read_text(Path::new("lib.rs")).ok()?;
    tokens(&root).windows(4).find(|words| words[..3] == ["type", "Real", "="])?[3].parse().ok()
}

impl TestDevice {
    pub fn run(self) -> Result<Exit> {
        let context =
            MachineOptions { device: DeviceChoice::Sim, offline: self.offline, ..MachineOptions::default() }
                .context()?;
        let device = context.gpus().map_err(|none| Error::machine(&none.reason))?.best(&Lease::default());
        let (submission, real) = (Submission::of_kernels(Path::new(""))?, self.real.or_else(real_of_crate));
        let (printed, faults): (_, Vec<_>) =
            match alone::serve(&device, &submission, real, [self.control, self.channel, self.pool]) {
                Ok(trace) => (trace.printed, trace.findings.iter().map(describe_finding).collect()),
                Err(failure) if !failure.errors.is_empty() => {
                    (failure.printed, failure.errors.into_iter().map(|error| error.rendered).collect())
                }
                Err(failure) if failure.findings.is_empty() => {
                    (failure.printed, vec![format::sentence(&failure.message)])
                }
                Err(failure) => (failure.printed, failure.findings.iter().map(describe_finding).collect()),
            };
        printed.lines().chain(faults.iter().flat_map(|fault| fault.lines())).for_each(terminal::say);
        Ok(if faults.is_empty() { Exit::Passed } else { Exit::FellShort })
    }
}
