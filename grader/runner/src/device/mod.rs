//! The device process, which holds one CUDA context or one simulator, and the cards that it may be given.

pub mod alone;
pub mod arguments;
pub mod cards;
pub mod gpus;
pub mod health;
pub mod launch;
pub mod lease;
pub mod lock;
mod measure;
pub(crate) mod messages;
pub(crate) mod process;
pub mod queries;
pub mod server;
pub mod spec;

pub use process::COMMAND;
