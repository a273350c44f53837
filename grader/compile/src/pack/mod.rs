//! Writes bundles.

mod draft;
mod labs;
mod many;

pub use labs::{pack, pack_one};
pub use many::write_many;
