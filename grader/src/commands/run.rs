//! `parlab run`.

use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use parlab_cuda::Mode;
use parlab_reference::Precision;
use parlab_reference::mpi::Layout;

use super::options::{self, DataOptions, MachineOptions, SolutionOptions};
use crate::course::{REFERENCE, Track};
use crate::error::{Error, Exit, Result};
use crate::run::device::DeviceChoice;
use crate::run::{Call, Runner};
use crate::{files, os, terminal, words};

/// The user's own data takes as long as it takes.
const TIME_LIMIT: Duration = Duration::from_secs(365 * 24 * 3600);

/// Run a solution on your own data; by default the reference, on the CPU
#[derive(Debug, Args)]
#[command(
    after_help = "Examples:\n  parlab run sobel photo.jpg -o edges.png\n  parlab run nbody bodies.txt -o later.txt --steps 1000 --dt 0.01\n  parlab run fdtd drawing.png -o waves.png --steps 800 --set period=40"
)]
pub struct Run {
    /// A built-in name or the path of a lab's folder
    lab: String,
    /// For sobel a PNG, JPEG or PGM image; for nbody a table of `mass x y z vx vy vz`; for fdtd a drawing or a .npy file
    input: PathBuf,
    /// The file to write
    #[arg(short, long, value_name = "FILE", alias = "output")]
    out: PathBuf,
    #[command(flatten)]
    solution: SolutionOptions,
    /// The track to run [default: cpu, or gpu if --device names one]
    #[arg(long, value_enum)]
    track: Option<Track>,
    /// What `Real` is
    #[arg(long, value_name = "f32|f64", default_value = "f64")]
    precision: Precision,
    /// Threads for rayon [default: one a core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=4096))]
    threads: Option<u16>,
    #[command(flatten)]
    machine: MachineOptions,
    /// Print one JSON document instead of text
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    data: DataOptions,
}

impl Run {
    pub fn run(self) -> Result<Exit> {
        let context = self.machine.context()?;
        let assignment = options::open_lab(context.builder.bundle(), &self.lab)?;
        let submission = if self.solution.is_given() {
            self.solution.submission(context.builder.bundle(), &assignment)?
        } else {
            assignment.shipped(REFERENCE)?
        };
        let track = self.track.unwrap_or(if self.machine.device == DeviceChoice::Auto {
            assignment.baseline_track()
        } else {
            Track::Gpu
        });
        options::tracks(&assignment, &submission, Some(track))?;
        let imported = self.data.import(&assignment, &self.input, self.precision)?;
        let extension = self.check_output(imported.extensions)?;

        terminal::progress(&format!("{} {track}: building", assignment.name));
        let mut runner = Runner::require(&context, &assignment, &submission, track)?;
        if runner.is_simulated() {
            runner = runner.with_device(|device| device.simulate(Mode::Plain));
        }
        runner.ranks.iter_mut().for_each(|ranks| ranks.time());
        let input = assignment.lab.describe(&imported.inputs);
        terminal::progress(&format!("{} {track}: running {input}", assignment.name));
        let cores = (os::cores() / Layout::of(&imported.inputs).ranks).max(1);
        let call = Call { threads: self.threads.map_or(cores, usize::from), ..Call::within(TIME_LIMIT) };
        let mut run = runner
            .call(&[imported.inputs], &call)
            .map_err(|failure| failure.into_error(&format!("{} {track}", assignment.name)))?;
        let (is_simulated, device, outputs) = (
            runner.is_simulated(),
            runner.device_name().map(str::to_owned),
            run.outputs.pop().unwrap_or_default(),
        );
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
        // The simulator's clock says nothing of a card's.
        let seconds = (!is_simulated).then_some(run.elapsed.as_secs_f64());
        if self.json {
            let mut document = serde_json::json!({ "format": 1, "compute_seconds": seconds, "lab": assignment.name, "track": track, "device": device, "input": input });
            exported.summary.iter().for_each(|&(name, value)| document[name] = value.into());
            terminal::print_json(&document)?;
        } else {
            let how = seconds
                .map_or("on the simulator".to_owned(), |seconds| format!("in {}", words::duration(seconds)));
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
        if self.out.canonicalize().is_ok_and(|out| self.input.canonicalize().is_ok_and(|input| input == out))
        {
            return Err(Error::in_file(
                &self.out,
                "this is the input, which would be lost; choose another name",
            ));
        }
        options::refuse_to_replace_source(&self.out)?;
        files::check_writable(&self.out).map(|()| extension)
    }
}
