//! Keeps code that is not the user's own from reading secrets or disturbing anything, and drives every child process.
//!
//! Each process that touches a submission gets a [`Sandbox`] of its own. `docs/confinement.md` says what the
//! layers stop, and what they do not.

mod child;
mod confinement;
mod enforce;
pub mod foreground;
mod output;
mod peers;
mod policy;
mod sandbox;
mod system;
mod workspace;

pub use child::{Budget, Child, Ended, Exchange, interrupt, run_to_end, take_frame};
pub use confinement::{Confinement, DeviceKind};
pub use output::OutputPipe;
pub use peers::Peers;
pub use policy::Policy;
pub use sandbox::Sandbox;
pub use system::{Supervisor, among_peers, can_keep_to_loopback, on_loopback};
