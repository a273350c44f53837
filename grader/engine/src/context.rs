//! What every stage of one command shares.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};

use parlab_base::error::Result;
use parlab_base::layer::Layer;
use parlab_base::{os, parallel};
use parlab_compile::cuda::KernelsOfProgram;
use parlab_compile::{Builder, Bundle, Compilers, Embedded};
use parlab_cuda::{ProgramCompiler, ToolchainSearch};
use parlab_lab::{Catalog, Lab, Submission, Track};
use parlab_report::{LabReport, Machine, Report};
use parlab_runner::device::cards::Cards;
use parlab_runner::device::gpus::{DeviceHandle, Gpus, NoGpu};
use parlab_runner::device::lease::Lease;
use parlab_runner::device::spec::DeviceChoice;
use parlab_runner::{Failure, Hosts, Outcome};
use parlab_sandbox::Confinement;

use crate::oracle::{Oracle, OwnPrograms};

/// The files that the command holds.
#[derive(Debug, Clone, Copy)]
pub struct Kit {
    pub catalog: Catalog,
    pub embedded: Embedded,
}

pub struct Context {
    pub kit: Kit,
    pub cache: PathBuf,
    /// Fetch nothing.
    pub offline: bool,
    pub builder: Builder,
    pub device: DeviceChoice,
    /// The card that times are estimated for, where there is none.
    pub estimated_card: parlab_cuda::CardModel,
    /// `None` while the user runs their own code.
    pub confinement: Option<Confinement>,
    own_programs: OwnPrograms,
    /// Lists the hosts for ranks. Without it, they are those of the Slurm job, if this is in one.
    pub host_file: Option<PathBuf>,
    hosts: OnceLock<Result<Option<Arc<Hosts>>>>,
    yardsticks: Mutex<HashMap<String, [f64; 2]>>,
    gpus: OnceLock<Result<Gpus, NoGpu>>,
}

impl Context {
    pub fn new(kit: Kit, cache: PathBuf, offline: bool, builder: Builder, device: DeviceChoice) -> Self {
        Self {
            kit,
            cache,
            offline,
            builder,
            device,
            estimated_card: Default::default(),
            confinement: None,
            own_programs: OwnPrograms::default(),
            host_file: None,
            hosts: OnceLock::new(),
            yardsticks: Mutex::default(),
            gpus: OnceLock::new(),
        }
    }

    /// With the user's cache, and with programs from `bundle` or else built for this processor.
    pub fn open(kit: Kit, bundle: Option<&Path>, offline: bool, device: DeviceChoice) -> Result<Self> {
        let cache = os::cache_folder();
        let builder = match bundle {
            Some(path) => Builder::Bundle(Bundle::open(path, &cache, kit.catalog, kit.embedded)?.into()),
            None => Compilers::new(&cache, kit.embedded, offline, "native").into(),
        };
        Ok(Self::new(kit, cache, offline, builder, device))
    }

    /// Confines every build and run from now on. Refuses if nothing here would keep a submission out of
    /// `secrets`, unless the user has waived that.
    pub fn confine(&mut self, secrets: &[&Path], waived: bool) -> Result<()> {
        let confinement = Confinement::new(&self.cache)?.waived(waived);
        if !waived {
            confinement.check_protects(secrets)?;
        }
        if let Builder::Local(compilers) = &mut self.builder {
            compilers.confine(confinement.clone());
        }
        self.confinement = Some(confinement);
        // Their second compiler must be confined too.
        self.gpus.take();
        Ok(())
    }

    /// The layers of confinement in force.
    pub fn layers(&self) -> Vec<Layer> {
        self.confinement.as_ref().map(|confinement| confinement.layers().to_vec()).unwrap_or_default()
    }

    /// The compiler and the card, looked for on first need.
    pub fn gpus(&self) -> Result<&Gpus, &NoGpu> {
        let find = || {
            let gpus = Gpus::find(self.device, &self.cache, self.offline)?;
            let search = ToolchainSearch::new(&self.cache);
            let search = ToolchainSearch {
                offline: search.offline || self.offline,
                card: gpus.card.clone(),
                ..search
            };
            let second = KernelsOfProgram::new(gpus.toolchain.clone(), search, self.confinement.clone());
            Ok(gpus.with_second_compiler(Arc::new(second)))
        };
        self.gpus.get_or_init(find).as_ref()
    }

    /// The hosts that ranks are spread over, or `None` if they stay on this machine.
    pub fn hosts(&self) -> Result<Option<Arc<Hosts>>> {
        self.hosts.get_or_init(|| Ok(Hosts::find(self.host_file.as_deref())?.map(Arc::new))).clone()
    }

    /// The cards, if they have been looked for.
    pub fn cards(&self) -> Option<&Cards> {
        Some(&self.gpus.get()?.as_ref().ok()?.cards)
    }

    /// This machine, with its card if one has been found.
    pub fn machine(&self) -> Machine {
        let card = self.gpus.get().and_then(|gpus| gpus.as_ref().ok()?.card.as_ref());
        Machine {
            processor: os::processor_name().unwrap_or_else(|| std::env::consts::ARCH.to_owned()),
            cores: os::cores(),
            simd: os::simd().to_owned(),
            system: std::env::consts::OS.to_owned(),
            gpu: card.map(|card| card.name.clone()),
        }
    }

    /// The name of what compiles the kernels of `submission`.
    pub fn kernel_compiler(&self, submission: &Submission) -> String {
        if !submission.language(Track::Gpu).holds_kernels() {
            return self.gpus().map(|gpus| gpus.toolchain.to_string()).unwrap_or_default();
        }
        if self.builder.bundle().is_some() {
            return "the bundle's compiler".to_owned();
        }
        let search = ToolchainSearch { offline: true, ..ToolchainSearch::new(&self.cache) };
        ProgramCompiler::find(&search, &mut |_| {}).map(|compiler| compiler.to_string()).unwrap_or_default()
    }

    /// The report of a run on this machine.
    pub fn report(&self, seed: u64, labs: Vec<LabReport>) -> Report {
        Report::new(self.machine(), self.layers(), seed, labs)
    }

    /// What `track` needs beside the processor. A gpu track is set to run on the card if there is one.
    pub(crate) fn device_for(&self, track: Track, lease: &Lease) -> Outcome<Option<DeviceHandle>> {
        let gpus = (track == Track::Gpu).then(|| self.gpus()).transpose();
        Ok(gpus.map_err(|none| Failure::new(none.verdict, None, &none.reason))?.map(|gpus| gpus.best(lease)))
    }

    /// The figures that are filed under `key`, which `measure` finds on first need.
    pub(crate) fn yardstick(
        &self,
        key: String,
        measure: impl FnOnce() -> Option<[f64; 2]>,
    ) -> Option<[f64; 2]> {
        let known = parallel::lock(&self.yardsticks).get(&key).copied();
        known.or_else(|| {
            measure().map(|figures| *parallel::lock(&self.yardsticks).entry(key).or_insert(figures))
        })
    }

    pub(crate) fn oracle<'a>(&self, lab: &'a Lab) -> Result<Oracle<'a>> {
        Oracle::prepare(lab, &self.builder, &self.own_programs, self.confinement.as_ref())
    }

    /// Lets a lab with a generator make inputs before any solution has been built.
    pub fn attach_generator(&self, lab: &Lab) -> Result<()> {
        let is_needed = lab.problem.custom().is_some_and(|custom| !custom.can_generate());
        is_needed.then(|| self.oracle(lab)).transpose().map(drop)
    }
}
