//! Where programs come from.

use parlab_base::error::{Error, Result};

use crate::bundle::Bundle;
use crate::compilers::Compilers;
use crate::unit::{Built, Unit};

#[derive(Debug)]
pub enum Builder {
    Local(Box<Compilers>),
    Bundle(Box<Bundle>),
}

impl From<Compilers> for Builder {
    fn from(compilers: Compilers) -> Self {
        Self::Local(Box::new(compilers))
    }
}

impl Builder {
    pub fn build(&self, unit: &Unit) -> Result<Built> {
        match self {
            Self::Local(compilers) => compilers.build(unit),
            Self::Bundle(bundle) => bundle.find(unit),
        }
    }

    /// Whether [`Builder::build`] has a way to come by `unit`. A bundle has only what was packed.
    pub fn offers(&self, unit: &Unit) -> bool {
        self.bundle().is_none_or(|bundle| unit.parts().iter().all(|part| bundle.find(part).is_ok()))
    }

    /// The version of the rustc that made the programs, and their target, if there is one.
    pub fn compiler(&self) -> Option<String> {
        match self {
            Self::Local(compilers) => {
                let rustc = &compilers.rustc;
                Some(format!("{} for {}", rustc.version().ok()?, rustc.target_cpu))
            }
            Self::Bundle(bundle) => Some(bundle.compiler()),
        }
    }

    /// Builds for another processor from now on.
    pub fn aim_at(&mut self, target_cpu: &str) {
        if let Self::Local(compilers) = self {
            target_cpu.clone_into(&mut compilers.rustc.target_cpu);
        }
    }

    /// The compilers, for a command that makes a bundle and so cannot start from one.
    pub fn compilers(&self) -> Result<&Compilers> {
        match self {
            Self::Local(compilers) => Ok(compilers),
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
