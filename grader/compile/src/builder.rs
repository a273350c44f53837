//! Where programs come from.

use parlab_base::error::{Error, Result};
use parlab_lab::Language;

use crate::bundle::Bundle;
use crate::rust::hazards;
use crate::rust::rustc::Rustc;
use crate::unit::{Built, Hazards, Unit};

#[derive(Debug)]
pub enum Builder {
    Local(Rustc),
    Bundle(Bundle),
}

impl Builder {
    pub fn build(&self, unit: &Unit) -> Result<Built> {
        match (self, unit.language) {
            (Self::Local(rustc), Language::Rust) => rustc.build(unit),
            (Self::Bundle(bundle), _) => bundle.find(unit),
        }
    }

    /// Whether [`Builder::build`] has a way to come by `unit`. A bundle has only what was packed.
    pub fn offers(&self, unit: &Unit) -> bool {
        self.bundle().is_none_or(|bundle| bundle.find(unit).is_ok())
    }

    pub fn hazards(unit: &Unit) -> Hazards {
        match unit.language {
            Language::Rust => hazards::find(&unit.files),
        }
    }

    /// The version of the rustc that made the programs, and their target, if there is one.
    pub fn compiler(&self) -> Option<String> {
        match self {
            Self::Local(rustc) => {
                Some(format!("{} for {}", rustc.dependencies().ok()?.version, rustc.target_cpu))
            }
            Self::Bundle(bundle) => Some(bundle.compiler()),
        }
    }

    /// Builds for another processor from now on.
    pub fn aim_at(&mut self, target_cpu: &str) {
        if let Self::Local(rustc) = self {
            target_cpu.clone_into(&mut rustc.target_cpu);
        }
    }

    /// The compiler, for a command that makes a bundle and so cannot start from one.
    pub fn rustc(&self) -> Result<&Rustc> {
        match self {
            Self::Local(rustc) => Ok(rustc),
            Self::Bundle(_) => Err(Error::usage("this builds its own programs; leave --bundle out")),
        }
    }

    pub fn bundle(&self) -> Option<&Bundle> {
        match self {
            Self::Local(_) => None,
            Self::Bundle(bundle) => Some(bundle),
        }
    }
}
