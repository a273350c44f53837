//! Why a right solution is slow, where that can be measured.

pub(crate) mod overlap;
mod times;
mod trace;
mod wording;

pub use times::from_timing;
pub use trace::from_trace;
pub use wording::in_language;
