//! `parlab run`.

mod choice;
mod elapsed;
mod many;

use std::path::PathBuf;

use clap::Args;
use parlab_base::error::{Error, Exit, Result};
use parlab_base::{files, terminal};
use parlab_engine::stream::Reading;
use parlab_reference::Precision;
use parlab_reference::formats::sequence_file::Compression;
use parlab_reference::mpi::RankLayout;

use super::options::{self, DataOptions};
use elapsed::{compute_seconds, how_computed};
use many::Many;

pub use choice::{Choice, Chosen};

/// Run a solution on your own data; by default the reference, on the CPU
#[derive(Debug, Args)]
#[command(
    after_help = "Examples:\n  parlab run sobel photo.jpg -o edges.png\n  parlab run sobel-batch photos -o edges.seq\n  parlab run nbody bodies.txt -o later.txt --steps 1000 --dt 0.01\n  parlab run fdtd drawing.png -o waves.png --steps 800 --set period=40"
)]
pub struct Run {
    #[command(flatten)]
    choice: Choice,
    /// For sobel an image; for nbody a table of `mass x y z vx vy vz`; for fdtd a drawing or a .npy file;
    /// for sobel-batch a folder of images or a Hadoop SequenceFile
    input: PathBuf,
    /// The file to write; for sobel-batch a folder, or a file that ends in .seq
    #[arg(short, long, value_name = "FILE", alias = "output")]
    out: PathBuf,
    /// What `Real` is
    #[arg(long, value_name = "f32|f64", default_value = "f64")]
    precision: Precision,
    /// What to compress, when the output is a SequenceFile [default: none]
    #[arg(long, value_name = "none|record|block")]
    compression: Option<Compression>,
    /// Print one JSON document instead of text
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    data: DataOptions,
}

impl Run {
    pub fn run(self) -> Result<Exit> {
        let context = self.choice.machine.context()?;
        let chosen = self.choice.choose(&context)?;
        let Chosen { lab, submission, track } = &chosen;
        if let Some(batches) = lab.problem.batches() {
            self.data.check(lab)?;
            let Self { compression, json, .. } = self;
            let many = Many { batches, input: &self.input, out: &self.out, compression, json };
            let source = many.open_source()?;
            let reading = Reading { options: self.data.settings(), precision: self.precision };
            return many.stream(chosen.runner(&context)?, &self.choice.call(1), &reading, source);
        }
        if self.compression.is_some() {
            return Err(Error::usage(format!("--compression means nothing to {}; leave it out", lab.name)));
        }
        context.attach_generator(lab)?;
        let imported = self.data.import(lab, &self.input, self.precision)?;
        let extension = self.check_output(imported.extensions)?;

        let mut runner = chosen.runner(&context)?;
        runner.prefer_speed();
        let input = lab.problem.describe(&imported.inputs);
        terminal::progress(&format!("{} {track}: running {input}", lab.name));
        let call = self.choice.call(RankLayout::of(&imported.inputs).ranks);
        let mut run = runner
            .call(&[imported.inputs], &call)
            .map_err(|failure| failure.into_error(&format!("{} {track}", lab.name)))?;
        let outputs = run.outputs.pop().unwrap_or_default();
        runner.stop();
        let exported =
            (imported.export)(&outputs, &extension).map_err(|error| Error::in_file(&self.out, error))?;
        files::write(&self.out, exported.bytes)?;

        terminal::clear_progress();
        terminal::Text::default().quote("| ", &run.printed).print_to_stderr();
        let is_finite = outputs
            .arrays()
            .filter(|(_, array)| array.precision().is_some())
            .all(|(_, array)| array.to_f64().iter().all(|value| value.is_finite()));
        if !is_finite {
            terminal::note(
                "The result holds NaN or infinity. Check the solution with `parlab check`, or try a smaller step or f64.",
            );
        }
        let seconds = compute_seconds(&runner, run.elapsed);
        if self.json {
            let mut document = serde_json::json!({ "format": 1, "compute_seconds": seconds, "lab": lab.name, "track": track, "device": runner.device_name(), "input": input });
            exported.summary.iter().for_each(|&(name, value)| document[name] = value.into());
            terminal::print_json(&document)?;
        } else {
            let how = how_computed(seconds);
            terminal::say(&format!(
                "Wrote {}: {input}, computed {how} ({}, {track}).",
                self.out.display(),
                submission.label()
            ));
            for (name, value) in exported.summary {
                let value = if (1e-3..1e6).contains(&value.abs()) {
                    format!("{value:.9}")
                } else {
                    format!("{value:.9e}")
                };
                terminal::say(&format!("{}: {value}", name.replace('_', " ")));
            }
        }
        Ok(if is_finite { Exit::Passed } else { Exit::FellShort })
    }

    /// Returns the output's extension.
    fn check_output(&self, allowed: &[&str]) -> Result<String> {
        let extension = self.out.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        if !allowed.is_empty() && !extension.is_empty() && !allowed.contains(&extension.as_str()) {
            return Err(Error::in_file(
                &self.out,
                format!("this format cannot be written; end the name in one of .{}", allowed.join(", .")),
            ));
        }
        if files::is_same(&self.out, &self.input) {
            return Err(Error::in_file(
                &self.out,
                "this is the input, which would be lost; choose another name",
            ));
        }
        options::refuse_to_replace_source(&self.out)?;
        files::check_writable(&self.out).map(|()| extension)
    }
}
