//! Every check of this machine, in one report.

use parlab_base::error::Result;
use parlab_base::terminal::{self, Text};
use parlab_base::{format, os};
use parlab_engine::Context;
use parlab_runner::device::queries;
use serde::{Deserialize, Serialize};

use super::cards::{self, CardReport};
use super::check::{Check, Status};
use super::diagnosis::Diagnosis;
use super::processor::Processor;
use super::requirements::Requirements;
use super::{compiler, confinement, driver, tools};

/// The version of the doctor's JSON.
pub const FORMAT: u32 = 1;

#[derive(Debug, Serialize, Deserialize)]
pub struct MachineReport {
    format: u32,
    parlab: String,
    host: String,
    /// Whether no check found a fault.
    pub healthy: bool,
    pub(super) checks: Vec<Check>,
    pub(super) processor: Processor,
    pub(super) cards: Vec<CardReport>,
}

impl MachineReport {
    /// Runs every check.
    pub fn collect(requirements: &Requirements) -> Self {
        terminal::progress("examining the processor");
        let processor = Processor::measure();
        let mut checks = processor.checks();
        terminal::progress("examining the tools");
        checks.extend(tools::checks(requirements.time_limit));
        let (confinement_check, confinement) = confinement::check();
        terminal::progress("asking the NVIDIA driver");
        let listed = queries::list_cards(requirements.time_limit);
        let (compiler_check, toolchain) = compiler::check(listed.iter().flatten().flatten().next());
        checks.extend([confinement_check, compiler_check, driver::check(&listed, requirements.cards)]);
        let (card_checks, cards) =
            cards::check(listed.unwrap_or_default(), toolchain.as_ref(), confinement.as_ref(), requirements);
        checks.extend(card_checks);
        for check in checks.iter_mut().filter(|check| check.status != Status::Ok) {
            if requirements.checks.contains(&check.name) {
                check.status = Status::Fault;
            }
        }
        let healthy = checks.iter().all(|check| check.status != Status::Fault);
        let parlab = env!("CARGO_PKG_VERSION").to_owned();
        Self { format: FORMAT, parlab, host: os::host_name(), healthy, checks, processor, cards }
    }

    /// Adds the check of ranks on other hosts, if `context` has any.
    pub fn with_ranks(mut self, context: &Context) -> Result<Self> {
        self.checks.extend(super::ranks::check(context)?);
        Ok(Self { healthy: self.checks.iter().all(|check| check.status != Status::Fault), ..self })
    }

    /// The checks that could explain why a gpu track cannot run here.
    pub(crate) fn gpu_problems(&self) -> impl Iterator<Item = &Check> {
        self.checks.iter().filter(|check| match check.name.as_str() {
            compiler::NAME | tools::CACHE => check.status != Status::Ok,
            driver::NAME => check.status == Status::Fault || check.diagnosis == Some(Diagnosis::CardsHidden),
            name => name.starts_with(cards::NAME_PREFIX) && check.status == Status::Fault,
        })
    }

    pub fn render(&self) -> Text {
        let mut text = Text::default();
        self.checks.iter().for_each(|check| check.write(&mut text));
        let faults = self.checks.iter().filter(|check| check.status == Status::Fault).count();
        let (style, verdict) = match faults {
            0 => (terminal::GOOD, "is healthy".to_owned()),
            _ => (terminal::BAD, format!("has {}", format::counted(faults, "fault", "faults"))),
        };
        text.blank().line(style, &format!("{} {verdict}.", self.host));
        text
    }
}
