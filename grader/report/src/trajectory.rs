//! Error against time step, over the band of honest variants, and the drift of what should be conserved.

use std::collections::BTreeMap;

use parlab_reference::Precision;
use serde::{Deserialize, Serialize};

/// Numbers that are not finite are `None`, since JSON has no NaN.
pub type Curve = Vec<Option<f64>>;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Trajectory {
    pub input: String,
    /// What the errors measure.
    pub measure: String,
    pub steps: Vec<usize>,
    pub bands: Vec<Band>,
    pub paths: Vec<ErrorCurves>,
}

/// The least and the greatest error of the honest variants, at each step.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Band {
    pub precision: Precision,
    pub low: Curve,
    pub high: Curve,
}

/// How one solution's error grows.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct ErrorCurves {
    pub label: String,
    pub precision: Precision,
    /// Its distance from the oracle.
    pub errors: Curve,
    /// The relative change in each conserved quantity.
    pub drifts: BTreeMap<String, Curve>,
}

impl Trajectory {
    /// Whether this input conserves anything.
    pub fn has_drifts(&self) -> bool {
        self.paths.iter().any(|path| !path.drifts.is_empty())
    }
}
