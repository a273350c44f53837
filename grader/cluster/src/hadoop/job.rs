//! Takes a job from the user's solution and input to its summary.

use std::path::Path;

use parlab_base::error::{Error, OrMachine, Result};
use parlab_base::{files, private, terminal};
use parlab_compile::{Built, Unit, pack};
use parlab_cuda::Toolchain;
use parlab_engine::Context;
use parlab_engine::stream::sink::Skips;
use parlab_engine::stream::source::Source;
use parlab_lab::{Lab, Submission, Track};
use parlab_runner::Failure;

use super::client::{Client, JobSpec};
use super::input::{self, is_address};
use super::summary::Summary;
use super::task::BUNDLE;

/// A solution to run on many items.
pub struct MapReduceJob<'a> {
    pub lab: &'a Lab,
    pub submission: &'a Submission,
    pub track: Track,
    /// A path of this machine, or an address such as `hdfs:///photos`.
    pub input: &'a Path,
    /// A new folder, on this machine or at an address.
    pub output: &'a Path,
    /// Whether to use the local runner even if `hadoop` is installed.
    pub force_local: bool,
    /// The processor to build for when tasks may run on other machines.
    pub target_cpu: &'a str,
    /// Flags for each map task, beside its lab and track. None may hold a space.
    pub task_flags: Vec<String>,
    /// Hadoop's properties, each `NAME=VALUE`.
    pub properties: &'a [String],
}

pub struct FinishedJob<'a> {
    pub summary: Summary,
    /// What the lab calls one item, and several.
    pub item_names: (&'a str, &'a str),
    pub ran_locally: bool,
}

impl<'a> MapReduceJob<'a> {
    /// Builds the solution, submits the job and waits for it.
    pub fn run(&self, context: &mut Context) -> Result<FinishedJob<'a>> {
        let Self { lab, submission, track, .. } = *self;
        let Some(batches) = lab.problem.batches() else {
            return Err(Error::usage(format!(
                "{} takes one input at a time; a job needs a lab of many items, such as sobel-batch",
                lab.name
            )));
        };
        let source = (!is_address(self.input)).then(|| Source::open(self.input)).transpose()?;
        if !is_address(self.output) {
            if self.output.exists() {
                return Err(Error::in_file(
                    self.output,
                    "this exists, and a job writes a new folder; choose another name",
                ));
            }
            files::check_writable(self.output)?;
        }
        let client = Client::find(&context.cache, context.offline, self.force_local)?;
        if !client.is_local() {
            context.builder.aim_at(self.target_cpu);
        }
        // A task fetches nothing, so the compiler is fetched here. If that fails, a task that has none reports it.
        let gpus = (track == Track::Gpu).then(|| context.gpus().ok()).flatten();
        let libraries = match gpus.map(|gpus| &gpus.toolchain) {
            Some(Toolchain::Nvrtc { library, builtins, .. }) if !client.is_local() => {
                vec![library.clone(), builtins.clone()]
            }
            _ => Vec::new(),
        };

        let folder = private::temporary_folder().or_machine("make the job's folder")?;
        self.write_bundle(context, &folder.path().join(BUNDLE))?;
        let mut unread = Skips::default();
        let (input, unread_count) = match source {
            Some(source) if !input::can_read_in_place(self.input) => {
                let packed = folder.path().join("input.seq");
                let count = input::pack(source, &packed, &mut unread)?;
                (packed.into(), count)
            }
            _ => (input::absolute(self.input)?, 0),
        };
        let spec = JobSpec {
            folder: folder.path(),
            name: format!("parlab {} ({}, {track})", lab.name, submission.label()),
            input,
            output: input::absolute(self.output)?,
            task_arguments: [&[lab.name.clone(), format!("--track={track}")], &self.task_flags[..]].concat(),
            libraries,
            properties: self.properties,
        };
        let mut summary = client.submit(&spec, &context.cache)?;
        summary.skipped += unread_count;
        summary.skips.0.splice(0..0, unread.0);
        if summary.items == 0 {
            let item = batches.item_names().0;
            return Err(Error::in_file(
                self.input,
                format!("no {item} could be read from it; check the name"),
            ));
        }
        Ok(FinishedJob { summary, item_names: batches.item_names(), ran_locally: client.is_local() })
    }

    /// A solution that cannot be built is refused here, and not by every task.
    fn write_bundle(&self, context: &Context, path: &Path) -> Result<()> {
        let Self { lab, submission, track, .. } = *self;
        if let Some(file) = submission.missing(lab, track).first() {
            return Err(Error::usage(format!("there is no {}", submission.path(file))));
        }
        terminal::progress(&format!("{} {track}: building", lab.name));
        let program = match context.builder.build(&Unit::new(lab, submission, track))? {
            Built::Program { path, .. } => path,
            Built::Errors(errors) => {
                let errors = errors.iter().map(|error| error.in_submission(submission)).collect();
                return Err(Failure::build(errors).into_error(&format!("{} {track}", lab.name)));
            }
        };
        files::write(path, pack::pack_one(&context.builder, lab, submission, track, &program)?)
    }
}
