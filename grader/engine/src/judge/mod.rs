//! Runs a lab's cases, gives a track its verdict, and names the cause of a failure.

pub mod causes;
mod check;
mod conclusion;
mod explain;
mod patterns;
mod ranks;
#[cfg(test)]
mod tests;

pub use check::{Checked, check, try_cases};
pub use conclusion::Conclusion;
pub use explain::explain;
pub use patterns::refine;
