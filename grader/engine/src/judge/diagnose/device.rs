//! What the record of a device's copies and launches says of a wrong answer.

use parlab_base::format::{self, grouped};
use parlab_cuda::{LaunchShape, OperationKind, Trace};
use parlab_lab::Lab;
use parlab_reference::{Array, Element, Observation, Value, Values};
use parlab_report::Diagnosis;

use super::patterns::is_junk;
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

    /// An output is unwritten from just where the only launch runs out of threads, and written up to there.
    pub fn uncovered(&self, lab: &Lab, junk: [u8; 4]) -> Option<Suspect> {
        let [(_, shape)] = self.shapes()[..] else { return None };
        let [across, down, 1] = threads_along(&shape) else { return None };
        let ends_with_grid = |output: &Array, width: usize| {
            let is_covered = |index: &usize| index % width < across && index / width < down;
            let is_unwritten = |index: &usize| is_junk(output, *index, junk);
            let covered = (0..output.len()).filter(is_covered);
            // A few right values look like junk by chance.
            (0..output.len()).all(|index| is_covered(&index) || is_unwritten(&index))
                && covered.clone().count() < output.len()
                && 20 * covered.clone().filter(is_unwritten).count() < covered.count()
        };
        let is_cut_short = |(_, output): (&str, &Array)| {
            let counts = self.inputs.iter().filter_map(|(_, value)| match value {
                Value::Count(count) => Some(*count),
                _ => None,
            });
            let mut widths =
                counts.chain([output.len()]).filter(|&width| width > 0 && output.len() % width == 0);
            widths.any(|width| ends_with_grid(output, width))
        };
        let threads = if down == 1 { vec![across] } else { vec![across, down] };
        let threads: Vec<_> = threads.into_iter().map(|along| grouped(along as u64)).collect();
        let extent =
            format!("That makes {} threads, and nothing beyond them is written.", threads.join(" x "));
        let evidence = vec![self.launches(lab)?, extent];
        self.outputs
            .arrays()
            .any(is_cut_short)
            .then(|| Suspect { evidence, ..Diagnosis::GridTooSmall.into() })
    }

    /// The threads of the launch, if all launches are alike.
    pub fn threads(&self) -> Option<usize> {
        let [(_, shape)] = self.shapes()[..] else { return None };
        Some(threads_along(&shape).into_iter().fold(1, usize::saturating_mul))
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
