//! Streams any amount of data through a solution, in a lab whose input is many items.
//!
//! Three stages run side by side, each on one chunk: reading and decoding, the solution, and encoding and writing.
//! They move in step, so every round has the same peak of memory, whichever stage is slowest.
//! The solution's processes, and so its GPU context, last for the whole stream.

mod item;
pub mod sink;
pub mod source;

use std::thread::ScopedJoinHandle;
use std::time::Duration;

use parlab_base::error::{Error, Result};
use parlab_base::{format, os, terminal};
use parlab_reference::{Batches, Imported, Precision, Problem, Settings, Values};
use parlab_runner::{Call, Outcome};
use rayon::prelude::*;
use sink::Sink;

use crate::solution::Solution;

pub use item::{Item, SkipReason};

/// What a chunk may hold, as files and again as arrays, unless one item is larger.
const CHUNK_BYTES: usize = 32 << 20;
const CHUNK_ITEMS: usize = 4096;

/// What became of a stream, as far as it got.
#[derive(Debug, Default)]
pub struct Totals {
    pub done: u64,
    pub skipped: u64,
    /// In the lab's unit.
    pub work: f64,
    pub histogram: Vec<u64>,
    pub calls: u64,
    /// In the solution's function.
    pub compute: Duration,
    pub peak_device_bytes: Option<u64>,
}

/// How to read the items.
pub struct Reading {
    pub options: Settings,
    pub precision: Precision,
}

/// An item that is read: its name, and its way back to a file, or why it is skipped.
type Decoded = (Vec<u8>, Result<Imported, SkipReason>);

/// Runs until `source` ends or anything fails. What was read before a failure of `source` is still done.
pub fn run(
    solution: &mut Solution,
    call: &Call,
    reading: &Reading,
    source: impl Iterator<Item = Result<Item>> + Send,
    sink: &mut (impl Sink + Send),
) -> (Totals, Result<()>) {
    let problem = &**solution.lab.problem;
    let subject = format!("{} {}", solution.lab.name, solution.track);
    let Some(batches) = problem.batches() else {
        return (Totals::default(), Err(Error::usage(format!("{subject} does not take many items at once"))));
    };
    os::keep_heap_compact();
    let mut totals = Totals::default();
    let mut written = Totals::default();
    let mut read = Ok(());
    let mut chunks = chunks(batches, source.map_while(|item| item.map_err(|error| read = Err(error)).ok()));
    let mut to_compute = None::<(Vec<Decoded>, Values)>;
    let mut to_write = None;
    let outcome = loop {
        let (decoded, outputs, stored) = std::thread::scope(|scope| {
            let reader = scope.spawn(|| chunks.next().map(|items| decode(problem, reading, items)));
            let writer = scope.spawn(|| {
                to_write.take().map(|(entries, outputs)| write(batches, entries, outputs, sink, &mut written))
            });
            let outputs =
                to_compute.as_ref().map(|(_, inputs)| totals.compute(solution, call, batches, inputs));
            (finish(reader), outputs, finish(writer))
        });
        let outputs = outputs.transpose().map_err(|failure| failure.into_error(&subject));
        let outputs = match stored.transpose().and(outputs) {
            Ok(outputs) => outputs.flatten(),
            Err(error) => break Err(error),
        };
        // Memory is at its peak here, with four chunks: the next one, and this one's inputs and both forms of its outputs.
        to_write = to_compute.map(|(entries, inputs)| {
            (entries, outputs.map_or_else(Vec::new, |outputs| batches.split(&inputs, &outputs)))
        });
        to_compute = decoded.map(|entries| join(batches, entries));
        if to_compute.is_none() && to_write.is_none() {
            break Ok(());
        }
    };
    drop(chunks);
    let Totals { done, skipped, histogram, .. } = written;
    (Totals { done, skipped, histogram, ..totals }, outcome.and(read))
}

fn finish<T>(thread: ScopedJoinHandle<T>) -> T {
    thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

fn chunks(batches: &dyn Batches, items: impl Iterator<Item = Item>) -> impl Iterator<Item = Vec<Item>> {
    let sized = items.map(|item| {
        // A small file can hold a huge image.
        let file = item.file.as_deref().unwrap_or_default();
        (batches.imported_bytes(file).max(file.len() + item.name.len()), item)
    });
    let mut sized = sized.fuse().peekable();
    std::iter::from_fn(move || {
        let (mut held, first) = sized.next()?;
        let mut chunk = vec![first];
        while chunk.len() < CHUNK_ITEMS
            && let Some((bytes, item)) =
                sized.next_if(|(bytes, _)| held.saturating_add(*bytes) <= CHUNK_BYTES)
        {
            held += bytes;
            chunk.push(item);
        }
        Some(chunk)
    })
}

fn decode(problem: &dyn Problem, reading: &Reading, items: Vec<Item>) -> Vec<Decoded> {
    let import =
        |file: Vec<u8>| problem.import(&file, &reading.options, reading.precision).map_err(SkipReason::from);
    items.into_par_iter().map(|item| (item.name, item.file.and_then(import))).collect()
}

/// Moves the inputs of the entries that could be read into one batch.
fn join(batches: &dyn Batches, mut entries: Vec<Decoded>) -> (Vec<Decoded>, Values) {
    let read = entries.iter_mut().filter_map(|(_, imported)| imported.as_mut().ok());
    let inputs: Vec<_> = read.map(|imported| std::mem::take(&mut imported.inputs)).collect();
    (entries, batches.join(&inputs.iter().collect::<Vec<_>>()))
}

impl Totals {
    /// The outputs of a batch, or `None` if it has no items.
    fn compute(
        &mut self,
        solution: &mut Solution,
        call: &Call,
        batches: &dyn Batches,
        inputs: &Values,
    ) -> Outcome<Option<Values>> {
        if batches.count(inputs) == 0 {
            return Ok(None);
        }
        let mut run = solution.call(std::slice::from_ref(inputs), call)?;
        terminal::Text::default().quote("| ", &run.printed).print_to_stderr();
        self.calls += 1;
        self.work += solution.lab.problem.work(inputs);
        self.compute += run.elapsed;
        self.peak_device_bytes = self.peak_device_bytes.max(run.trace.map(|trace| trace.peak_bytes));
        Ok(run.outputs.pop())
    }
}

/// A result keeps its item's name if that ends in an exact format, and otherwise gets the usual one added.
fn result_name(batches: &dyn Batches, name: &[u8]) -> (Vec<u8>, &'static str) {
    let extensions = batches.exact_extensions();
    let lower = name.to_ascii_lowercase();
    match extensions.iter().find(|extension| lower.ends_with(format!(".{extension}").as_bytes())) {
        Some(extension) => (name.to_vec(), extension),
        None => ([name, b".", extensions[0].as_bytes()].concat(), extensions[0]),
    }
}

fn write(
    batches: &dyn Batches,
    entries: Vec<Decoded>,
    outputs: Vec<Values>,
    sink: &mut impl Sink,
    totals: &mut Totals,
) -> Result<()> {
    let mut outputs = outputs.into_iter();
    let mut with_outputs = |imported| (imported, outputs.next().unwrap_or_default());
    let entries: Vec<_> =
        entries.into_iter().map(|(name, imported)| (name, imported.map(&mut with_outputs))).collect();
    let encode = |name: &[u8], (imported, outputs): (Imported, Values)| {
        let (name, extension) = result_name(batches, name);
        let exported = (imported.export)(&outputs, extension).map_err(SkipReason::from)?;
        Ok((name, exported.bytes, batches.histogram(&outputs)))
    };
    let encoded =
        entries.into_par_iter().map(|(name, result)| (result.and_then(|result| encode(&name, result)), name));
    for (result, item) in encoded.collect::<Vec<_>>() {
        let stored = match result {
            Ok((name, file, histogram)) => sink.put(&name, &file)?.map(|()| histogram),
            Err(why) => Err(why),
        };
        match stored {
            Ok(histogram) => {
                totals.done += 1;
                totals.histogram.resize(histogram.len(), 0);
                totals.histogram.iter_mut().zip(histogram).for_each(|(total, count)| *total += count);
            }
            Err(why) => {
                totals.skipped += 1;
                sink.skip(&item, &why.0)?;
            }
        }
    }
    terminal::progress(&format!("{} {} done", format::grouped(totals.done), batches.item_names().1));
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_chunk_is_measured_by_what_its_files_unpack_to_and_a_huge_item_goes_alone() {
        let problem = parlab_reference::lab("sobel-batch").unwrap();
        let header = |megapixels: usize| format!("P5 1048576 {megapixels} 255\n").into_bytes();
        let items =
            [10, 10, 10, 10, 900, 1, 31, 1].map(|size| Item { name: Vec::new(), file: Ok(header(size)) });
        let lengths = chunks(problem.batches().unwrap(), items.into_iter()).map(|chunk| chunk.len());
        assert_eq!(lengths.collect::<Vec<_>>(), [3, 1, 1, 2, 1]);
    }
}
