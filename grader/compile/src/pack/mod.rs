//! Writes bundles.

mod draft;
mod labs;
mod many;
mod wheel;

pub use labs::{pack, pack_one};
pub use many::write_many;
pub use wheel::for_wheel;
