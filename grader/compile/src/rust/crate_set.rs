//! One choice of crates, built on first need, with what an mpi track and a confined build add to it.

use std::path::Path;
use std::sync::OnceLock;

use parlab_base::error::{Error, Result};
use parlab_lab::crates::Crates;
use parlab_sandbox::Confinement;

use super::confined::ConfinedRustc;
use super::dependencies::Dependencies;
use super::libraries;
use super::mpi::{MpiDependencies, MpiError};
use crate::unit::Embedded;

/// What building crates depends on.
pub(super) struct Setting<'a> {
    pub cache: &'a Path,
    pub embedded: Embedded,
    pub offline: bool,
    pub no_avx512: bool,
    /// The usual crates, for a set that has more.
    pub usual: Option<&'a Dependencies>,
}

#[derive(Debug, Default)]
pub(super) struct CrateSet {
    added: Crates,
    base: OnceLock<Result<Dependencies>>,
    mpi: OnceLock<Result<MpiDependencies, MpiError>>,
    /// Without MPI's crates, and with them.
    confined: [OnceLock<ConfinedRustc>; 2],
}

impl CrateSet {
    pub fn with(added: &Crates) -> Self {
        Self { added: added.clone(), ..Self::default() }
    }

    fn prepare(&self, setting: &Setting) -> Result<Dependencies> {
        let Setting { cache, embedded, offline, no_avx512, usual } = *setting;
        Dependencies::prepare(cache, embedded.lock_file, offline, no_avx512, (&self.added, usual))
    }

    pub fn base(&self, setting: &Setting) -> Result<&Dependencies> {
        self.base.get_or_init(|| self.prepare(setting)).as_ref().map_err(Error::clone)
    }

    pub fn mpi(&self, setting: &Setting) -> Result<&MpiDependencies, MpiError> {
        let prepare = || {
            MpiDependencies::prepare(self.base(setting)?, setting.cache, setting.embedded, setting.offline)
        };
        self.mpi.get_or_init(prepare).as_ref().map_err(MpiError::clone)
    }

    pub fn confined(&self, confinement: &Confinement, mpi: Option<&MpiDependencies>) -> &ConfinedRustc {
        let libraries = mpi.map_or(&[][..], |mpi| &mpi.folders);
        self.confined[usize::from(mpi.is_some())]
            .get_or_init(|| ConfinedRustc::new(confinement.clone(), libraries))
    }

    /// Whether any of the crates in use had to be built again. They come back under the same names.
    pub fn mend(&self, setting: &Setting) -> Result<bool> {
        let is_damaged = |crates: &Dependencies| crates.folder().is_some_and(libraries::discard_damaged);
        let Some(Ok(base)) = self.base.get() else { return Ok(false) };
        let mends_base = is_damaged(base);
        if mends_base {
            self.prepare(setting)?;
        }
        let mends_mpi = matches!(self.mpi.get(), Some(Ok(mpi)) if is_damaged(&mpi.crates));
        if mends_mpi {
            MpiDependencies::prepare(base, setting.cache, setting.embedded, setting.offline)?;
        }
        Ok(mends_base || mends_mpi)
    }
}
