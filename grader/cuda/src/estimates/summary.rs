//! The estimated time of all that a device was asked to do.

use parlab_estimate::{LaunchEstimate, Limit};
use serde::{Deserialize, Serialize};

use crate::LaunchShape;

/// What a card would take. Nothing here has been timed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Estimate {
    /// The card's name, such as `h100`.
    pub card: String,
    /// The model's median error on that card, if it has been measured there.
    pub median_error_percent: Option<u32>,
    /// Of the kernels, with any fills and copies within the card.
    pub seconds: f64,
    /// What that time depends on most.
    pub bound_by: Limit,
    /// Of the copies from the host.
    pub copy_in_seconds: f64,
    /// Of the copies to the host.
    pub copy_out_seconds: f64,
    /// From the first call until all is done, with what overlaps counted once. The host's own computing is left out.
    pub total_seconds: f64,
    /// `seconds` before the user's last change, if that is known.
    #[serde(default)]
    pub previous_seconds: Option<f64>,
    /// The longest first.
    pub kernels: Vec<KernelEstimate>,
}

/// The same for all the launches of one kernel.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct KernelEstimate {
    /// In the source.
    pub name: String,
    /// The file whose lines are meant.
    pub file: String,
    /// How often it was launched.
    pub launches: u64,
    /// Of the launch with the most threads.
    pub shape: LaunchShape,
    /// What its time depends on most.
    pub bound_by: Limit,
    /// Its time, and what that goes on.
    #[serde(flatten)]
    pub time: LaunchEstimate,
}

pub(super) fn label(card: &str, median_error_percent: Option<u32>) -> String {
    match median_error_percent {
        Some(percent) => {
            format!("estimated for an {}, with a median error of {percent}%", card.to_uppercase())
        }
        None => format!("estimated for the {card}, on which the error has not been measured"),
    }
}

impl Estimate {
    /// What goes with every estimated time.
    pub fn label(&self) -> String {
        label(&self.card, self.median_error_percent)
    }

    /// The sum of `part` over the kernels.
    pub fn sum(&self, part: impl Fn(&LaunchEstimate) -> f64) -> f64 {
        self.kernels.iter().map(|kernel| part(&kernel.time)).sum()
    }
}
