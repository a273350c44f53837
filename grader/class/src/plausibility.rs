//! Speeds that a person should look at before they are believed.

use std::fmt;

use parlab_base::format::figure;
use parlab_base::os;
use parlab_cuda::DeviceInfo;
use parlab_lab::REFERENCE;
use parlab_report::{SOLUTION, TrackReport};

use crate::stored_result::StoredResult;

/// No processor is clocked higher, and no card.
const CPU_HERTZ: f64 = 6e9;
const GPU_HERTZ: f64 = 3e9;
const LANES_PER_MULTIPROCESSOR: f64 = 128.0;
/// The reference is tuned close to what a machine can do, so this far beyond it is a discovery or a trick.
const NOTABLE_LEAD: f64 = 1.5;

/// The work a second of a machine on which every 32-bit lane finished a unit of work in every cycle.
pub fn peak_work_rate(card: Option<&DeviceInfo>) -> f64 {
    let lanes = match os::simd() {
        "AVX-512" => 16.0,
        "AVX2" | "AVX" => 8.0,
        _ => 4.0,
    };
    card.map_or(os::cores() as f64 * lanes * CPU_HERTZ, |card| {
        f64::from(card.multiprocessors) * LANES_PER_MULTIPROCESSOR * GPU_HERTZ
    })
}

/// Its speed as a share of the reference's in the same measurement, which makes different machines comparable.
pub fn share_of_reference(report: &TrackReport) -> Option<f64> {
    let timing = report.timing.as_ref()?;
    Some(timing.scored(REFERENCE)?.judged_seconds() / timing.scored(SOLUTION)?.judged_seconds())
}

/// Why a speed is hard to believe, with the ratio to what it was compared with.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum ImplausibleSpeed {
    AbovePeakRate(f64),
    FasterThanReference(f64),
}

impl ImplausibleSpeed {
    pub fn find(result: &StoredResult) -> Option<Self> {
        let share_of_peak = result.report.summary.as_ref()?.work_per_second / result.peak_work_rate?;
        if share_of_peak > 1.0 {
            return Some(Self::AbovePeakRate(share_of_peak));
        }
        share_of_reference(&result.report)
            .filter(|&share| share > NOTABLE_LEAD)
            .map(Self::FasterThanReference)
    }
}

impl fmt::Display for ImplausibleSpeed {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::AbovePeakRate(ratio) => {
                write!(formatter, "{} times the ceiling of the machine that timed it", figure(ratio))
            }
            Self::FasterThanReference(ratio) => {
                write!(formatter, "{} times as fast as the reference", figure(ratio))
            }
        }
    }
}
