//! What every stage of one command shares.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use crate::build::Builder;
use crate::confine::{Confinement, Layer};
use crate::error::Result;
use crate::run::device::cards::Cards;
use crate::run::device::{DeviceChoice, Gpus, NoGpu};

pub struct Context {
    pub cache: PathBuf,
    /// Fetch nothing.
    pub offline: bool,
    pub builder: Builder,
    pub device: DeviceChoice,
    /// `None` while the user runs their own code.
    pub confinement: Option<Confinement>,
    gpus: OnceLock<Result<Gpus, NoGpu>>,
}

impl Context {
    pub fn new(cache: PathBuf, offline: bool, builder: Builder, device: DeviceChoice) -> Self {
        Self { cache, offline, builder, device, confinement: None, gpus: OnceLock::new() }
    }

    /// Confines every build and run from now on. Refuses if nothing here would keep a submission out of
    /// `secrets`, unless the user has waived that.
    pub fn confine(&mut self, secrets: &[&Path], waived: bool) -> Result<()> {
        let confinement = Confinement::new(&self.cache)?;
        if !waived {
            confinement.check_protects(secrets)?;
        }
        if let Builder::Local(rustc) = &mut self.builder {
            rustc.confine(confinement.clone());
        }
        self.confinement = Some(confinement);
        Ok(())
    }

    /// The layers of confinement in force.
    pub fn layers(&self) -> Vec<Layer> {
        self.confinement.as_ref().map(|confinement| confinement.layers().to_vec()).unwrap_or_default()
    }

    /// The compiler and the card, looked for on first need.
    pub fn gpus(&self) -> Result<&Gpus, &NoGpu> {
        self.gpus.get_or_init(|| Gpus::find(self)).as_ref()
    }

    /// The cards, if they have been looked for.
    pub fn cards(&self) -> Option<&Cards> {
        Some(&self.gpus.get()?.as_ref().ok()?.cards)
    }

    /// The card's name, if one has been found.
    pub fn card_name(&self) -> Option<String> {
        Some(self.gpus.get()?.as_ref().ok()?.card.as_ref()?.name.clone())
    }
}
