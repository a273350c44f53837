//! `parlab hadoop`, and the hidden command that its map tasks run.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use clap::Args;
use parlab_base::error::{Error, Exit, OrMachine, Result};
use parlab_base::{files, format, terminal};
use parlab_cluster::hadoop::summary::Summary;
use parlab_cluster::hadoop::{self, BUNDLE, Job, task};
use parlab_compile::{Built, Unit, pack};
use parlab_engine::Context;
use parlab_engine::stream::Reading;
use parlab_engine::stream::sink::{Sequence, Sink, Skips};
use parlab_engine::stream::source::Source;
use parlab_lab::Track;
use parlab_reference::formats::sequence_file::Compression;
use parlab_reference::{Precision, Settings};
use parlab_runner::Failure;

use super::build::PORTABLE_CPU;
use super::options::{self, MachineOptions};
use super::run::{Choice, Chosen};

/// Run a solution on many images as a MapReduce job; by default the reference, on the CPU
#[derive(Debug, Args)]
#[command(
    after_help = "It uses `hadoop` from HADOOP_HOME or the PATH, and otherwise Hadoop's own local runner.\n\n\
    Examples:\n  parlab hadoop sobel-batch photos -o job\n  \
    parlab hadoop sobel-batch hdfs:///data/photos.seq -o hdfs:///data/edges --device cuda"
)]
pub struct Hadoop {
    #[command(flatten)]
    choice: Choice,
    /// A folder or a SequenceFile of this machine, or the address of SequenceFiles, such as hdfs:///photos
    input: PathBuf,
    /// A new folder on this machine, or at an address
    #[arg(short, long, value_name = "FOLDER", alias = "output")]
    out: PathBuf,
    /// Use Hadoop's local runner, even if `hadoop` is installed
    #[arg(long)]
    local: bool,
    /// One of Hadoop's properties; repeat it for more
    #[arg(short = 'D', long = "property", value_name = "NAME=VALUE", value_parser = parse_property)]
    properties: Vec<String>,
    /// Print one JSON document instead of text
    #[arg(long)]
    json: bool,
}

fn parse_property(text: &str) -> Result<String, &'static str> {
    text.contains('=')
        .then(|| text.to_owned())
        .ok_or("write it as NAME=VALUE, such as mapreduce.job.queuename=labs")
}

/// Whether `path` names a place in one of Hadoop's file systems.
fn is_address(path: &Path) -> bool {
    let is_scheme = |scheme: &str| !scheme.is_empty() && scheme.chars().all(|c| c.is_ascii_alphanumeric());
    path.to_string_lossy().split_once(":/").is_some_and(|(scheme, _)| is_scheme(scheme))
}

fn for_hadoop(path: &Path) -> Result<OsString> {
    if is_address(path) {
        return Ok(path.into());
    }
    std::path::absolute(path).map(OsString::from).map_err(|error| Error::in_file(path, error))
}

/// Hadoop takes some characters of a path for a pattern or a scheme, and passes over files that it takes for hidden.
fn can_read_in_place(path: &Path) -> bool {
    let is_plain = |whole: PathBuf| !whole.to_string_lossy().contains(['*', '?', '[', '{', '\\', ':', ',']);
    let is_hidden = path.file_name().is_some_and(|name| name.to_string_lossy().starts_with(['_', '.']));
    path.is_file() && !is_hidden && std::path::absolute(path).is_ok_and(is_plain)
}

impl Hadoop {
    pub fn run(self) -> Result<Exit> {
        let mut context = self.choice.machine.context()?;
        let chosen = self.choice.choose(&context)?;
        let Chosen { lab, submission, track } = &chosen;
        let Some(batches) = lab.problem.batches() else {
            return Err(Error::usage(format!(
                "{} takes one input at a time; a job needs a lab of many items, such as sobel-batch",
                lab.name
            )));
        };
        let source = (!is_address(&self.input)).then(|| Source::open(&self.input)).transpose()?;
        if !is_address(&self.out) {
            if self.out.exists() {
                return Err(Error::in_file(
                    &self.out,
                    "this exists, and a job writes a new folder; choose another name",
                ));
            }
            files::check_writable(&self.out)?;
        }
        let hadoop = hadoop::Hadoop::find(&context.cache, context.offline, self.local)?;
        if !hadoop.is_local() {
            context.builder.aim_at(PORTABLE_CPU);
        } else if *track == Track::Gpu {
            // A task fetches nothing, so the compiler is fetched here. What is amiss is for the task to say.
            let _ = context.gpus();
        }

        let folder = tempfile::tempdir().or_machine("make the job's folder")?;
        self.write_bundle(&context, &chosen, &folder.path().join(BUNDLE))?;
        let mut unread = Skips::default();
        let (input, unread_count) = match source {
            Some(source) if !can_read_in_place(&self.input) => {
                let packed = folder.path().join("input.seq");
                let count = pack(source, &packed, &mut unread)?;
                (packed.into(), count)
            }
            _ => (for_hadoop(&self.input)?, 0),
        };
        let job = Job {
            folder: folder.path(),
            name: format!("parlab {} ({}, {track})", lab.name, submission.label()),
            input,
            output: for_hadoop(&self.out)?,
            task_arguments: self.task_arguments(&chosen),
            properties: &self.properties,
        };
        let mut summary = hadoop.submit(&job, &context.cache).inspect_err(|_| {
            // A failed job leaves its folder empty, which would stand in the way of the next try.
            let _ = std::fs::remove_dir(&self.out);
        })?;
        summary.skipped += unread_count;
        summary.skips.0.splice(0..0, unread.0);
        if summary.items == 0 {
            let item = batches.item_names().0;
            return Err(Error::in_file(
                &self.input,
                format!("no {item} could be read from it; check the name"),
            ));
        }
        self.report(&chosen, batches.item_names(), &summary, hadoop.is_local()).map(|()| Exit::Passed)
    }

    /// A solution that cannot be built is refused here, and not by every task.
    fn write_bundle(&self, context: &Context, chosen: &Chosen, path: &Path) -> Result<()> {
        let Chosen { lab, submission, track } = chosen;
        if let Some(file) = submission.missing(lab, *track).first() {
            return Err(Error::usage(format!("there is no {}", submission.path(file))));
        }
        terminal::progress(&format!("{} {track}: building", lab.name));
        let program = match context.builder.build(&Unit::new(lab, submission, *track))? {
            Built::Program { path, .. } => path,
            Built::Errors(errors) => {
                let errors = errors.iter().map(|error| error.in_submission(submission)).collect();
                return Err(Failure::build(errors).into_error(&format!("{} {track}", lab.name)));
            }
        };
        files::write(path, pack::pack_one(&context.builder, lab, submission, *track, &program)?)
    }

    fn task_arguments(&self, chosen: &Chosen) -> Vec<String> {
        let words = [chosen.lab.name.clone(), format!("--track={}", chosen.track)];
        let threads = self.choice.threads.map(|threads| format!("--threads={threads}"));
        words.into_iter().chain(self.choice.machine.device_flag()).chain(threads).collect()
    }

    fn report(
        &self,
        chosen: &Chosen,
        (item, items): (&str, &str),
        summary: &Summary,
        is_local: bool,
    ) -> Result<()> {
        terminal::clear_progress();
        let Chosen { lab, submission, track } = chosen;
        let done = format::counted(summary.items as usize, item, items);
        let work = format::grouped(summary.work);
        let input = format!("{done}, {work} {}", lab.problem.unit().work);
        if self.json {
            return terminal::print_json(&serde_json::json!({
                "format": 1, "lab": lab.name, "track": track, "input": input, "items": summary.items,
                "skipped_count": summary.skipped, "skipped": summary.skips.0, "histogram": summary.histogram,
                "tasks": summary.tasks, "runner": if is_local { "local" } else { "hadoop" },
            }));
        }
        let tasks = summary.tasks.iter().map(|(device, &count)| {
            format!("{} on the {device}", format::counted(count as usize, "map task", "map tasks"))
        });
        let out = self.out.display();
        let tasks = format::listed(&tasks.collect::<Vec<_>>());
        let skipped = if summary.skipped > 0 {
            format!(" Skipped {}.", format::grouped(summary.skipped))
        } else {
            String::new()
        };
        terminal::say(&format!(
            "Wrote {out}: {input}, in {tasks} ({}, {track}).{skipped}",
            submission.label()
        ));
        terminal::say("In it, results/ has the SequenceFiles, and part-r-00000 the histogram.");
        Ok(())
    }
}

/// Packs the items as they are into one SequenceFile, and counts those that cannot be read.
fn pack(mut source: Source, path: &Path, skips: &mut Skips) -> Result<u64> {
    terminal::progress("packing the input into a SequenceFile");
    let mut unread = 0;
    Sequence::write(path, Compression::None, skips, |sink| {
        source.try_for_each(|item| {
            let item = item?;
            match item.file {
                Ok(file) => sink.put(&item.name, &file).map(drop),
                Err(why) => sink.skip(&item.name, &why.0).map(|()| unread += 1),
            }
        })
    })?;
    Ok(unread)
}

#[derive(Debug, Args)]
pub struct MapTask {
    #[command(flatten)]
    choice: Choice,
}

impl MapTask {
    pub fn run(self) -> Result<Exit> {
        let track = self.choice.track;
        self.serve()
            .map_err(|error| if track == Some(Track::Gpu) { task::with_diagnosis(error) } else { error })
    }

    fn serve(self) -> Result<Exit> {
        let machine =
            MachineOptions { bundle: Some(BUNDLE.into()), offline: true, ..self.choice.machine.clone() };
        let context = machine.context()?;
        let lab = options::open_lab(context.builder.bundle(), &self.choice.lab)?;
        let submission = self.choice.solution.submission(context.builder.bundle(), &lab)?;
        let chosen = Chosen { lab, submission, track: self.choice.track.unwrap_or(Track::Cpu) };
        let reading = Reading { options: Settings::default(), precision: Precision::F64 };
        task::serve(&context, chosen.runner(&context)?, &self.choice.call(1), &reading).map(|()| Exit::Passed)
    }
}
