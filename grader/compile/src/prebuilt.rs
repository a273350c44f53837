//! The programs that a handout brings in place of source.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use parlab_base::error::{Error, OrMachine, Result};
use parlab_base::{files, hash, private};
use parlab_lab::custom::prebuilt::{self, Prebuilt};
use parlab_report::Build;

use crate::cache::{self, PROGRAM};
use crate::unit::{Built, Unit};

/// Puts the handout's program for `unit` into the cache.
pub(crate) fn unpack(cache: &Path, prebuilt: &Prebuilt, name: &str, unit: &Unit) -> Result<Built> {
    if unit.build != Build::Usual {
        return Err(Error::machine(format!("the handout has only one build of its {name}")));
    }
    let (program, programs) =
        (prebuilt.program(&prebuilt::entry(name, unit.precisions()))?, cache::programs(cache)?);
    let folder = programs.join(hash::key(&[&hash::sha256(&program)]));
    if cache::reuse(&folder).is_none() {
        let attempt = "write to the cache; set PARLAB_CACHE to a folder that you can write";
        let draft = private::temporary_folder_in(&programs, ".tmp").or_machine(attempt)?;
        files::write(&draft.path().join(PROGRAM), program)?;
        fs::set_permissions(draft.path().join(PROGRAM), fs::Permissions::from_mode(0o755))
            .or_machine(attempt)?;
        cache::publish(draft.path(), "", &folder)?;
    }
    Ok(Built::Program { path: folder.join(PROGRAM), warnings: Vec::new() })
}
