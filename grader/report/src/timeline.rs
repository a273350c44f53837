//! What a device did during one call, for a lab that is timed from host to host.

use parlab_cuda::{DeviceOperation, Trace};
use serde::{Deserialize, Serialize};

/// More than these would be too thin to tell apart.
const DRAWN_OPERATIONS: usize = 256;

/// Bytes a second between pinned memory and a card: each way alone, and each way while both are busy.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Link {
    pub to_card: f64,
    pub from_card: f64,
    pub both_ways: f64,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Timeline {
    pub input: String,
    /// The first operations, of `operation_count`.
    pub operations: Vec<DeviceOperation>,
    pub operation_count: u64,
    pub peak_device_bytes: u64,
    /// What plain copies reach on this card, in bytes a second.
    pub link: Option<Link>,
    /// The bytes of the input over the solution's median time, as a share of `link.to_card`.
    pub link_share: Option<f64>,
}

impl Timeline {
    pub fn new(input: String, trace: &Trace) -> Self {
        Self {
            input,
            operations: trace.operations.iter().take(DRAWN_OPERATIONS).cloned().collect(),
            operation_count: trace.totals.values().map(|total| total.count).sum(),
            peak_device_bytes: trace.peak_bytes,
            link: None,
            link_share: None,
        }
    }
}
