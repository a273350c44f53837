//! The [`Device`] trait. One implementation checks and traces every request, over two back ends.

mod backend;
mod buffers;
mod checked;
mod interface;
mod schedule;

pub(crate) use backend::Backend;
pub(crate) use checked::Checked;
pub use interface::Device;
