//! What every stage of one command shares.

use std::path::PathBuf;
use std::sync::OnceLock;

use crate::build::Builder;
use crate::run::device::{DeviceChoice, Gpus, NoGpu};

pub struct Context {
    pub cache: PathBuf,
    /// Fetch nothing.
    pub offline: bool,
    pub builder: Builder,
    pub device: DeviceChoice,
    gpus: OnceLock<Result<Gpus, NoGpu>>,
}

impl Context {
    pub fn new(cache: PathBuf, offline: bool, builder: Builder, device: DeviceChoice) -> Self {
        Self { cache, offline, builder, device, gpus: OnceLock::new() }
    }

    /// The compiler and the card, looked for on first need.
    pub fn gpus(&self) -> Result<&Gpus, &NoGpu> {
        self.gpus.get_or_init(|| Gpus::find(self)).as_ref()
    }

    /// The card's name, if one has been found.
    pub fn card_name(&self) -> Option<String> {
        Some(self.gpus.get()?.as_ref().ok()?.card.as_ref()?.name.clone())
    }
}
