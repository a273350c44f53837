//! Runs a lab's cases, gives a track its verdict, and names the cause of a failure.

pub mod causes;
mod cautions;
mod check;
mod conclusion;
mod controls;
pub(crate) mod diagnose;
mod explain;
mod large;
mod on_host;
mod pass;
mod ranks;
mod sanitizers;
mod stress;
#[cfg(test)]
mod tests;

pub use check::{Checked, check, try_cases};
pub use conclusion::Conclusion;
pub use controls::{Controls, Standing};
pub use explain::explain;
pub use sanitizers::LEFT_OUT;
