//! Finds the kernel compiler and the cards.

use std::path::Path;
use std::sync::Arc;

use parlab_base::terminal;
use parlab_cuda::{
    BuildFailure, Compiled, DeviceError, DeviceInfo, OpenError, SecondCompiler, Simulated, SimulatorMode,
    Source, Target, Toolchain, ToolchainSearch,
};
use parlab_lab::manifest::Manifest;
use parlab_report::Verdict;

use super::cards::Cards;
use super::lease::Lease;
use super::process::OPEN_TIME;
use super::queries;
use super::spec::{DeviceChoice, DeviceSpec, SIMULATOR};
use crate::failure::{Failure, Outcome};

/// What this machine offers a gpu track.
#[derive(Debug)]
pub struct Gpus {
    pub toolchain: Toolchain,
    /// The first of `cards`.
    pub card: Option<DeviceInfo>,
    pub cards: Arc<Cards>,
    /// Whether the simulator may not stand in for cards that have failed.
    needs_card: bool,
    /// Why a card that seems to be here is not used.
    pub trouble: Option<String>,
    /// For a kernel file that has host code too.
    pub(crate) second_compiler: Option<Arc<dyn SecondCompiler>>,
}

/// Why a gpu track cannot run.
#[derive(Debug)]
pub struct NoGpu {
    pub verdict: Verdict,
    pub reason: String,
}

impl Gpus {
    pub fn find(choice: DeviceChoice, cache: &Path, offline: bool) -> Result<Self, NoGpu> {
        let needs_card = choice == DeviceChoice::Cuda;
        let mut cards = Vec::new();
        let mut trouble = None;
        match (choice != DeviceChoice::Sim).then(probe) {
            None => {}
            Some(Ok(found)) => cards = found,
            Some(Err(none)) if needs_card => return Err(none),
            Some(Err(none)) => trouble = (none.verdict == Verdict::MachineFault).then_some(none.reason),
        }
        let first = |cards: &[(u32, DeviceInfo)]| cards.first().map(|(_, card)| card.clone());
        let search = ToolchainSearch::new(cache);
        let search = ToolchainSearch { offline: search.offline || offline, card: first(&cards), ..search };
        let toolchain = Toolchain::find(&search, &mut terminal::note)
            .map_err(|error| NoGpu { verdict: Verdict::Skipped, reason: error.0 })?;
        let unsuited = cards.iter().find_map(|(_, card)| toolchain.check_suits(card).err());
        cards.retain(|(_, card)| toolchain.check_suits(card).is_ok());
        if let Some(parlab_cuda::ToolchainError(reason)) = unsuited.filter(|_| cards.is_empty()) {
            if needs_card {
                return Err(NoGpu { verdict: Verdict::MachineFault, reason });
            }
            trouble = Some(reason);
        }
        Ok(Self {
            card: first(&cards),
            cards: Arc::new(Cards::new(toolchain.clone(), cards)),
            needs_card,
            toolchain,
            trouble,
            second_compiler: None,
        })
    }

    pub fn with_second_compiler(self, compiler: Arc<dyn SecondCompiler>) -> Self {
        Self { second_compiler: Some(compiler), ..self }
    }

    /// A card under `lease` if one is left, and otherwise the simulator with every check on.
    pub fn best(&self, lease: &Lease) -> DeviceHandle {
        let name = self.card.as_ref().map_or(SIMULATOR, |card| &card.name);
        let mut spec = DeviceSpec::card(name, &self.toolchain);
        if !(self.needs_card || self.cards.any_left()) || lease.is_simulator_only() {
            spec.target.simulate(SimulatorMode::Check);
        }
        DeviceHandle {
            spec,
            cards: Arc::clone(&self.cards),
            lease: lease.clone(),
            second_compiler: self.second_compiler.clone(),
            capability: Simulated::info().capability,
        }
    }
}

/// The cards that the driver can describe, with their numbers. There is at least one.
pub fn probe() -> Result<Vec<(u32, DeviceInfo)>, NoGpu> {
    let usable = queries::list_cards(OPEN_TIME).and_then(|cards| {
        if cards.iter().all(Result::is_err) {
            return Err(cards.into_iter().find_map(Result::err).unwrap_or(OpenError::NoCard));
        }
        let usable = (0..).zip(cards).filter_map(|(number, card)| {
            let card =
                card.inspect_err(|error| terminal::note(&format!("Card {number} is left out: {error}.")));
            Some((number, card.ok()?))
        });
        Ok(usable.collect())
    });
    usable.map_err(|error| {
        let absent = matches!(error, OpenError::NoDriver | OpenError::NoCard | OpenError::Hidden(_));
        NoGpu {
            verdict: if absent { Verdict::Skipped } else { Verdict::MachineFault },
            reason: error.to_string(),
        }
    })
}

/// A device that a solution may use. A card is waited for only once it is needed.
#[derive(Debug, Clone)]
pub struct DeviceHandle {
    pub spec: DeviceSpec,
    pub(crate) cards: Arc<Cards>,
    pub(crate) lease: Lease,
    pub(crate) second_compiler: Option<Arc<dyn SecondCompiler>>,
    /// Of the card, once it is leased.
    pub(crate) capability: (u32, u32),
}

impl DeviceHandle {
    pub fn for_lab(mut self, manifest: &Manifest) -> Self {
        self.spec.max_contexts = manifest.limits.contexts;
        self.spec.is_host_to_host = manifest.is_host_to_host();
        self
    }

    /// Waits for the lease's card, unless this is the simulator.
    pub fn acquire(&mut self) -> Outcome<()> {
        if self.spec.target.simulator.is_none() {
            let none_left =
                || Failure::machine(format!("no card is left. {}", self.cards.failures().join(" ")));
            let slot = self.lease.card(&self.cards).ok_or_else(none_left)?;
            self.spec.ordinal = slot.ordinal;
            self.spec.target.name.clone_from(&slot.info.name);
            self.capability = slot.info.capability;
        }
        Ok(())
    }

    /// Gives a source that the device's own compiler has refused to the second compiler.
    pub fn compile_again(&self, source: &Source, first: BuildFailure) -> parlab_cuda::Result<Compiled> {
        let Some(compiler) = &self.second_compiler else { return Err(DeviceError::Build(first)) };
        let capability =
            if self.spec.target.simulator.is_some() { Simulated::info().capability } else { self.capability };
        compiler.compile(source, Target::for_capability(capability), first)
    }
}
