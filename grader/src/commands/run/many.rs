//! `parlab run` for a lab whose input is many items: from a folder or a SequenceFile, to either.

use std::path::Path;

use parlab_base::error::{Error, Exit, Result};
use parlab_base::{files, format, terminal};
use parlab_engine::Solution;
use parlab_engine::stream::sink::{Folder, Sequence, Skips};
use parlab_engine::stream::source::Source;
use parlab_engine::stream::{self, Reading, Totals};
use parlab_reference::Batches;
use parlab_reference::formats::sequence_file::Compression;
use parlab_runner::Call;

use super::elapsed::{compute_seconds, how_computed};

/// Where the items come from and go to.
pub struct Many<'a> {
    pub batches: &'a dyn Batches,
    pub input: &'a Path,
    pub out: &'a Path,
    pub compression: Option<Compression>,
    pub json: bool,
}

impl Many<'_> {
    fn writes_sequence(&self) -> bool {
        self.out.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("seq"))
    }

    /// Refuses a wrong call before anything is built.
    pub fn open_source(&self) -> Result<Source> {
        let source = Source::open(self.input)?;
        let refuse = |why: &str| Err(Error::in_file(self.out, why));
        let extension = self.out.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        if files::resolve(self.out).starts_with(files::resolve(self.input)) {
            return refuse("this is the input, or lies inside it; choose another place");
        }
        if self.writes_sequence() {
            return files::check_writable(self.out).map(|()| source);
        }
        if !self.out.is_dir()
            && (self.out.exists() || self.batches.exact_extensions().contains(&extension.as_str()))
        {
            return refuse("there are many results; name a folder, or a file that ends in .seq");
        }
        match self.compression {
            Some(_) => refuse("--compression is for a SequenceFile; end the name in .seq, or leave it out"),
            None => Ok(source),
        }
    }

    pub fn stream(
        &self,
        mut runner: Solution,
        call: &Call,
        reading: &Reading,
        source: Source,
    ) -> Result<Exit> {
        let (item, items) = self.batches.item_names();
        let mut skips = Skips::default();
        let nothing =
            || Error::in_file(self.input, format!("no {item} could be read from it; check the name"));
        let mut totals = Totals::default();
        let mut outcome = Ok(());
        if self.writes_sequence() {
            Sequence::write(self.out, self.compression.unwrap_or(Compression::None), &mut skips, |sink| {
                (totals, outcome) = stream::run(&mut runner, call, reading, source, sink);
                // An empty file must not replace an earlier one.
                if totals.done == 0 { outcome.clone().and(Err(nothing())) } else { Ok(()) }
            })?;
        } else {
            let mut sink = Folder::create(self.out, self.input, &mut skips)?;
            (totals, outcome) = stream::run(&mut runner, call, reading, source, &mut sink);
            if totals.done == 0 {
                return outcome.and(Err(nothing()));
            }
        }
        runner.stop();
        terminal::clear_progress();

        let done = format::counted(totals.done as usize, item, items);
        let out = self.out.display();
        let input =
            format!("{done}, {} {}", format::grouped(totals.work as u64), runner.lab.problem.unit().work);
        let seconds = compute_seconds(&runner, totals.compute);
        if self.json {
            terminal::print_json(&serde_json::json!({
                "format": 1, "compute_seconds": seconds, "lab": runner.lab.name, "track": runner.track,
                "device": runner.device_name(), "input": input, "items": totals.done, "calls": totals.calls,
                "skipped_count": totals.skipped, "skipped": skips.0, "histogram": totals.histogram,
                "peak_device_bytes": totals.peak_device_bytes,
                "error": outcome.as_ref().err().map(|error| &error.message),
            }))?;
        } else if outcome.is_ok() {
            let how = how_computed(seconds);
            let skipped = match totals.skipped {
                0 => String::new(),
                count => format!(" Skipped {}.", format::grouped(count)),
            };
            let solution = runner.submission.label();
            let track = runner.track;
            terminal::say(&format!("Wrote {out}: {input}, computed {how} ({solution}, {track}).{skipped}"));
        }
        outcome.map(|()| Exit::Passed).map_err(|error| Error {
            message: format!("{}\nWhat was done until then is kept: {out} has {done}.", error.message),
            ..error
        })
    }
}
