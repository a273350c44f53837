//! Streams any amount of data through a solution, in a lab whose input is many items.
//!
//! Three stages run side by side, and each holds one chunk: reading and decoding, the solution, and encoding and
//! writing. The solution's processes, and so its GPU context, last for the whole stream.

pub mod sink;
pub mod source;

use std::sync::mpsc::sync_channel;
use std::time::Duration;

use parlab_reference::{Batches, Imported, Lab, Precision, Settings, Values};
use rayon::prelude::*;
use sink::Sink;

use crate::error::{Error, Result};
use crate::run::{Call, Runner};
use crate::{os, terminal, words};

/// What a chunk may hold, as files and again as arrays, unless one item is larger.
const CHUNK_BYTES: usize = 32 << 20;
const CHUNK_ITEMS: usize = 4096;

/// One file or record.
pub struct Item {
    /// A path below the folder, or a key.
    pub name: Vec<u8>,
    /// Its bytes, or why there are none.
    pub file: Result<Vec<u8>, String>,
}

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
type Entry = (Vec<u8>, Result<Imported, String>);

/// Runs until `source` ends or anything fails. What was read before a failure of `source` is still done.
pub fn pump(
    runner: &mut Runner,
    call: &Call,
    reading: &Reading,
    source: impl Iterator<Item = Result<Item>> + Send,
    sink: &mut (impl Sink + Send),
) -> (Totals, Result<()>) {
    let (lab, subject) = (&*runner.assignment.lab, format!("{} {}", runner.assignment.name, runner.track));
    let Some(batches) = lab.batches() else {
        return (Totals::default(), Err(Error::usage(format!("{subject} does not take many items at once"))));
    };
    os::share_one_heap();
    std::thread::scope(|scope| {
        let ((to_runner, chunks), (to_writer, results)) = (sync_channel(0), sync_channel(0));
        let reader = scope.spawn(move || {
            gather(batches, source, |items| to_runner.send(decode(lab, batches, reading, items)).is_ok())
        });
        let writer = scope.spawn(move || {
            let mut totals = Totals::default();
            let outcome = results
                .into_iter()
                .try_for_each(|(entries, outputs)| write(batches, entries, outputs, sink, &mut totals));
            (totals, outcome)
        });

        let mut own = Totals::default();
        let run_all = || {
            for (entries, inputs) in chunks {
                let outputs =
                    own.compute(runner, call, inputs).map_err(|failure| failure.into_error(&subject))?;
                if to_writer.send((entries, outputs)).is_err() {
                    break;
                }
            }
            Ok(())
        };
        let computed = run_all();
        drop(to_writer);
        let read = reader.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        let (written, outcome) = writer.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        let Totals { done, skipped, histogram, .. } = written;
        (Totals { done, skipped, histogram, ..own }, outcome.and(computed).and(read))
    })
}

/// Cuts `source` into chunks, for as long as `take` wants them.
fn gather(
    batches: &dyn Batches,
    source: impl Iterator<Item = Result<Item>>,
    mut take: impl FnMut(Vec<Item>) -> bool,
) -> Result<()> {
    let (mut chunk, mut held, mut outcome) = (Vec::new(), 0usize, Ok(()));
    for item in source.map_while(|item| item.map_err(|error| outcome = Err(error)).ok()) {
        // A small file can hold a huge image.
        let file = item.file.as_deref().unwrap_or_default();
        let bytes = batches.imported_bytes(file).max(file.len() + item.name.len());
        if !chunk.is_empty() && (held.saturating_add(bytes) > CHUNK_BYTES || chunk.len() == CHUNK_ITEMS) {
            if !take(std::mem::take(&mut chunk)) {
                return Ok(());
            }
            held = 0;
        }
        held = held.saturating_add(bytes);
        chunk.push(item);
    }
    take(chunk);
    outcome
}

/// The entries, and the inputs of those that could be read, as one batch.
fn decode(lab: &dyn Lab, batches: &dyn Batches, reading: &Reading, items: Vec<Item>) -> (Vec<Entry>, Values) {
    let import =
        |file: Vec<u8>| lab.import(&file, &reading.options, reading.precision).map_err(|error| error.message);
    let mut entries: Vec<Entry> =
        items.into_par_iter().map(|item| (item.name, item.file.and_then(import))).collect();
    let read = entries.iter_mut().filter_map(|(_, imported)| imported.as_mut().ok());
    let inputs: Vec<_> = read.map(|imported| std::mem::take(&mut imported.inputs)).collect();
    (entries, batches.join(&inputs.iter().collect::<Vec<_>>()))
}

impl Totals {
    /// The outputs of each item.
    fn compute(
        &mut self,
        runner: &mut Runner,
        call: &Call,
        inputs: Values,
    ) -> crate::run::Outcome<Vec<Values>> {
        let lab = &runner.assignment.lab;
        let Some(batches) = lab.batches().filter(|batches| batches.count(&inputs) > 0) else {
            return Ok(Vec::new());
        };
        let mut run = runner.call(std::slice::from_ref(&inputs), call)?;
        terminal::Text::default().quote("| ", &run.printed).print_to_stderr();
        self.calls += 1;
        self.work += lab.work(&inputs);
        self.compute += run.elapsed;
        self.peak_device_bytes = self.peak_device_bytes.max(run.trace.map(|trace| trace.peak_bytes));
        Ok(batches.split(&inputs, &run.outputs.pop().unwrap_or_default()))
    }
}

/// A result keeps its item's name if that ends in an exact format, and otherwise gets the usual one added.
fn result_name(batches: &dyn Batches, name: &[u8]) -> (Vec<u8>, &'static str) {
    let (extensions, lower) = (batches.exact_extensions(), name.to_ascii_lowercase());
    match extensions.iter().find(|extension| lower.ends_with(format!(".{extension}").as_bytes())) {
        Some(extension) => (name.to_vec(), extension),
        None => ([name, b".", extensions[0].as_bytes()].concat(), extensions[0]),
    }
}

fn write(
    batches: &dyn Batches,
    entries: Vec<Entry>,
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
        let exported = (imported.export)(&outputs, extension).map_err(|error| error.message)?;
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
                sink.skip(&item, &why)?;
            }
        }
    }
    terminal::progress(&format!("{} {} done", words::grouped(totals.done), batches.item_names().1));
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_chunk_is_measured_by_what_its_files_unpack_to_and_a_huge_item_goes_alone() {
        let lab = parlab_reference::lab("sobel-batch").unwrap();
        let header = |megapixels: usize| format!("P5 1048576 {megapixels} 255\n").into_bytes();
        let items =
            [10, 10, 10, 10, 900, 1, 31, 1].map(|size| Ok(Item { name: Vec::new(), file: Ok(header(size)) }));
        let mut lengths = Vec::new();
        let outcome =
            gather(lab.batches().unwrap(), items.into_iter().chain([Err(Error::usage("cut"))]), |chunk| {
                lengths.push(chunk.len());
                true
            });
        assert_eq!((lengths, outcome.unwrap_err().message.as_str()), (vec![3, 1, 1, 2, 1], "cut"));
    }
}
