//! Speeds that a person should look at before they are believed.

use parlab_base::format::figure;
use parlab_base::os;
use parlab_cuda::DeviceInfo;
use parlab_lab::REFERENCE;
use parlab_report::{SOLUTION, TrackReport};

use crate::record::Record;

/// No processor is clocked higher, and no card.
const CPU_HERTZ: f64 = 6e9;
const GPU_HERTZ: f64 = 3e9;
const LANES_PER_MULTIPROCESSOR: f64 = 128.0;
/// The reference is tuned close to what a machine can do, so this far beyond it is a discovery or a trick.
const NOTABLE_LEAD: f64 = 1.5;

/// The work a second of a machine on which every 32-bit lane finished a unit of work in every cycle.
pub fn here(card: Option<&DeviceInfo>) -> f64 {
    let lanes = match os::simd() {
        "AVX-512" => 16.0,
        "AVX2" | "AVX" => 8.0,
        _ => 4.0,
    };
    card.map_or(os::cores() as f64 * lanes * CPU_HERTZ, |card| {
        f64::from(card.multiprocessors) * LANES_PER_MULTIPROCESSOR * GPU_HERTZ
    })
}

/// Its speed as a share of the reference's in the same race, which makes different machines comparable.
pub fn share_of_reference(report: &TrackReport) -> Option<f64> {
    let timing = report.timing.as_ref()?;
    Some(timing.scored(REFERENCE)?.judged_seconds() / timing.scored(SOLUTION)?.judged_seconds())
}

/// Why the speed is hard to believe, if it is.
pub fn doubt(record: &Record) -> Option<String> {
    let over_ceiling = record.report.summary.as_ref()?.work_per_second / record.ceiling?;
    if over_ceiling > 1.0 {
        return Some(format!("{} times the ceiling of the machine that timed it", figure(over_ceiling)));
    }
    let lead = share_of_reference(&record.report).filter(|&share| share > NOTABLE_LEAD)?;
    Some(format!("{} times as fast as the reference", figure(lead)))
}
