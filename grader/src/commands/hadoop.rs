//! `parlab hadoop`, and the hidden command that its map tasks run.

use std::path::PathBuf;

use clap::Args;
use parlab_base::error::{Exit, Result};
use parlab_base::{format, terminal};
use parlab_cluster::hadoop::{FailedAttempt, FinishedJob, MapReduceJob, task};
use parlab_lab::Track;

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

impl Hadoop {
    pub fn run(self) -> Result<Exit> {
        let mut context = self.choice.machine.context()?;
        let chosen = self.choice.choose(&context)?;
        let threads = self.choice.threads.map(|threads| format!("--threads={threads}"));
        let job = MapReduceJob {
            lab: &chosen.lab,
            submission: &chosen.submission,
            track: chosen.track,
            input: &self.input,
            output: &self.out,
            force_local: self.local,
            target_cpu: PORTABLE_CPU,
            task_flags: self.choice.machine.device_flag().into_iter().chain(threads).collect(),
            properties: &self.properties,
        };
        self.print(&chosen, job.run(&mut context)?).map(|()| Exit::Passed)
    }

    fn print(&self, chosen: &Chosen, finished: FinishedJob) -> Result<()> {
        let FinishedJob { summary, item_names: (item, items), ran_locally } = finished;
        terminal::clear_progress();
        let Chosen { lab, submission, track } = chosen;
        let done = format::counted(summary.items as usize, item, items);
        let work = format::grouped(summary.work);
        let input = format!("{done}, {work} {}", lab.problem.unit().work);
        if self.json {
            return terminal::print_json(&serde_json::json!({
                "format": 1, "lab": lab.name, "track": track, "input": input, "items": summary.items,
                "skipped_count": summary.skipped, "skipped": summary.skips.0, "histogram": summary.histogram,
                "tasks": summary.tasks, "failed_attempts": summary.failed_attempts,
                "runner": if ran_locally { "local" } else { "hadoop" },
            }));
        }
        for line in FailedAttempt::summarise(&summary.failed_attempts) {
            terminal::note(&line);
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

#[derive(Debug, Args)]
pub struct MapTask {
    #[command(flatten)]
    choice: Choice,
}

impl MapTask {
    pub fn run(self) -> Result<Exit> {
        let track = self.choice.track;
        self.serve().map_err(|error| {
            if track == Some(Track::Gpu) { task::with_doctor_findings(error) } else { error }
        })
    }

    fn serve(self) -> Result<Exit> {
        let machine = MachineOptions {
            bundle: Some(task::BUNDLE.into()),
            offline: true,
            ..self.choice.machine.clone()
        };
        let context = machine.context()?;
        let lab = options::open_lab(context.builder.bundle(), &self.choice.lab)?;
        let submission = self.choice.solution.submission(context.builder.bundle(), &lab)?;
        let chosen = Chosen { lab, submission, track: self.choice.track.unwrap_or(Track::Cpu) };
        task::serve(&context, chosen.runner(&context)?, &self.choice.call(1)).map(|()| Exit::Passed)
    }
}
