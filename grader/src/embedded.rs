//! The files that the command holds, so that it needs no checkout.
//!
//! `cargo package` drops any folder that has a `Cargo.toml` of its own, and no other package can reach outside its
//! folder. So this one embeds them, and passes them down.

use include_dir::{Dir, include_dir};
use parlab_compile::Embedded;
use parlab_engine::Kit;
use parlab_lab::Catalog;

static LABS: Dir = include_dir!("$CARGO_MANIFEST_DIR/labs");
static DATASETS: Dir = include_dir!("$CARGO_MANIFEST_DIR/datasets");
static MPI: Dir = include_dir!("$CARGO_MANIFEST_DIR/grader/mpi");

pub const CATALOG: Catalog = Catalog { labs: &LABS, datasets: &DATASETS };

pub const KIT: Kit =
    Kit { catalog: CATALOG, embedded: Embedded { lock_file: include_str!("../../Cargo.lock"), mpi: &MPI } };

/// A folder for each built-in lab that can be restated as a lab of one's own, and one for a fresh lab.
pub static TEMPLATES: Dir = include_dir!("$CARGO_MANIFEST_DIR/grader/templates/labs");
