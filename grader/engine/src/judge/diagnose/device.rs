//! What the record of a device's copies and launches says of a wrong answer.

use parlab_base::format::{self, grouped};
use parlab_cuda::{LaunchShape, OperationKind, Trace};
use parlab_lab::Lab;
use parlab_reference::{Array, Element, Observation, Value, Values};
use parlab_report::Diagnosis;

use super::plane::Plane;
use super::threads::largest_wrong;
use crate::judge::causes::Suspect;
use crate::solution::Solution;
use crate::trial::Trial;

/// With more different launches than this, listing them points to nothing.
const LISTED_LAUNCHES: usize = 2;

/// One wrong call.
pub struct Record {
    inputs: Values,
    outputs: Values,
    trace: Trace,
}

/// The threads of a launch along x, y and z.
fn threads_along(shape: &LaunchShape) -> [usize; 3] {
    [0, 1, 2].map(|axis| (shape.grid[axis] as usize).saturating_mul(shape.block[axis] as usize))
}

impl Record {
    /// Runs the largest wrong case again, if the solution has a device.
    pub fn take(solution: &mut Solution, trial: &Trial, observed: &[Observation]) -> Option<Self> {
        solution.device_name()?;
        Self::of(solution, trial, largest_wrong(observed).map_or(&trial.inputs, |seen| &seen.inputs))
    }

    pub fn of(solution: &mut Solution, trial: &Trial, inputs: &Values) -> Option<Self> {
        solution.device_name()?;
        let mut run = solution.call(std::slice::from_ref(inputs), &trial.call).ok()?;
        Some(Self { inputs: inputs.clone(), outputs: run.outputs.pop()?, trace: run.trace? })
    }

    /// Fewer bytes came back than the outputs hold, and as many of those are as they were before the call.
    pub fn uncopied(&self) -> Option<Suspect> {
        let needed = self.outputs.size_bytes() as u64;
        let copied = self.trace.total(OperationKind::Download).bytes;
        let untouched = |(name, array): (&str, &Array)| untouched_bytes(array, self.inputs.array(name));
        if copied >= needed || (self.outputs.arrays().map(untouched).sum::<usize>() as u64) < needed - copied
        {
            return None;
        }
        // Where as much never went to the device, a part of the work was left out altogether.
        let uploaded = self.trace.total(OperationKind::Upload).bytes;
        if copied > 0 && uploaded + (needed - copied) <= self.inputs.size_bytes() as u64 {
            return None;
        }
        let whole = self.outputs.arrays().filter(|&output| untouched(output) == output.1.bytes().len());
        let names: Vec<_> = whole.map(|(name, _)| format!("`{name}`")).collect();
        let which = match names.len() {
            0 => String::new(),
            1 => format!(", and {} is unchanged", names[0]),
            _ => format!(", and {} are unchanged", names.join(" and ")),
        };
        let evidence =
            format!("Of the outputs' {} bytes, {} are copied{which}.", grouped(needed), grouped(copied));
        Some(Suspect::shown_by(Diagnosis::NotCopiedBack, evidence))
    }

    /// An output is written up to just where the only launch's grid ends, or its first block, and not beyond.
    pub fn uncovered(&self, lab: &Lab, junk: [u8; 4]) -> Option<Suspect> {
        let [(_, shape)] = self.shapes()[..] else { return None };
        let [across, down, 1] = threads_along(&shape) else { return None };
        let counts = self.inputs.iter().filter_map(|(_, value)| match value {
            Value::Count(count) => Some(*count),
            _ => None,
        });
        let counts: Vec<_> = counts.filter(|&count| count > 0).collect();
        // Any count that divides an output may be the length of its rows.
        let planes = self.outputs.arrays().flat_map(|(_, values)| {
            let widths = counts.iter().copied().chain([values.len().max(1)]);
            widths.filter(|width| values.len() % width == 0).map(move |width| Plane { values, width, junk })
        });
        let planes: Vec<_> = planes.collect();
        let (diagnosis, extent) = if planes.iter().any(|plane| plane.ends_at(across, down)) {
            let rows = if down > 1 { format!(" x {}", grouped(down as u64)) } else { String::new() };
            let threads = grouped(across as u64) + &rows;
            (
                Diagnosis::GridTooSmall,
                format!("That makes {threads} threads, and nothing beyond them is written."),
            )
        } else {
            let [wide, high, _] = shape.block.map(|along| along as usize);
            let fills = |plane: &Plane| across >= plane.width && down >= plane.height();
            planes.into_iter().filter(fills).find(|plane| plane.has_gap_after(wide, high))?;
            let extent = "The first block's values are written, and those that follow it are not.";
            (Diagnosis::BlocksLeaveGaps, extent.to_owned())
        };
        Some(Suspect { evidence: vec![self.launches(lab)?, extent], ..diagnosis.into() })
    }

    /// The threads of the launch, if all launches are alike.
    pub fn threads(&self) -> Option<usize> {
        let [(_, shape)] = self.shapes()[..] else { return None };
        Some(threads_along(&shape).into_iter().fold(1, usize::saturating_mul))
    }

    /// Whether some launch is one row of just this many threads.
    pub fn has_launch_of(&self, threads: usize) -> bool {
        self.shapes().iter().any(|(_, shape)| threads_along(shape) == [threads, 1, 1])
    }

    /// Each different launch, with its kernel's name.
    fn shapes(&self) -> Vec<(&str, LaunchShape)> {
        let mut shapes = Vec::new();
        for launch in self.trace.operations.iter().filter_map(|one| Some((one.name.as_str(), one.shape?))) {
            if !shapes.contains(&launch) {
                shapes.push(launch);
            }
        }
        shapes
    }

    /// The launches beside the size of the input, as a sentence.
    pub fn launches(&self, lab: &Lab) -> Option<String> {
        let shapes = self.shapes();
        let along = |[x, y, z]: [u32; 3]| {
            let axes = [x, y, z].map(|axis| grouped(axis.into()));
            axes[..if z > 1 { 3 } else { 1 + usize::from(y > 1) }].join(" x ")
        };
        let describe = |(name, shape): &(&str, LaunchShape)| {
            let blocks = if shape.grid == [1; 3] { "block" } else { "blocks" };
            format!(
                "`{name}` is launched with {} {blocks} of {} threads",
                along(shape.grid),
                along(shape.block)
            )
        };
        let all: Vec<_> = shapes.iter().map(describe).collect();
        (1..=LISTED_LAUNCHES).contains(&all.len()).then(|| {
            format::sentence(&format!("For {}, {}", lab.problem.describe(&self.inputs), all.join(", and ")))
        })
    }
}

/// The bytes of the elements that hold what they did `before`, or for a plain output the host's junk.
fn untouched_bytes(output: &Array, before: &Array) -> usize {
    let size = output.bytes().len() / output.len().max(1);
    let junk = if output.precision().is_some() { Element::Real.junk() } else { Element::U8.junk() };
    let is_untouched =
        |(index, element): &(usize, &[u8])| match before.bytes().get(index * size..(index + 1) * size) {
            Some(before) => before == *element,
            None => element.iter().all(|&byte| byte == junk),
        };
    size * output.bytes().chunks(size.max(1)).enumerate().filter(is_untouched).count()
}
