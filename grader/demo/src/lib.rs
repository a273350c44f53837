//! Classroom demos. Each runs the labs' real solutions and draws scenes, for a live page or a recording.

mod amdahl;
mod butterfly;
pub mod export;
mod page;
mod race;
mod raster;
mod scene;
pub mod server;
mod sobel;
mod stage;
mod warp;
mod waves;

use parlab_base::error::{Error, Result};
use parlab_base::{format, os, terminal};
use parlab_cuda::Card;
use parlab_engine::{Context, Solution, timing};
use parlab_lab::{Lab, REFERENCE, STUB, Submission, Track};
use parlab_reference::{Precision, Settings, Value, Values};
use parlab_runner::device::lease::Lease;
use parlab_runner::device::spec::DeviceChoice;
use parlab_runner::{Call, Run};
use scene::{Ink, MARGIN, Scene};
use stage::{Control, Take};

pub use stage::Stage;

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Name {
    /// Two galaxies collide: sequential, rayon and GPU, each as fast as it computes
    Race,
    /// A photograph, with each thread's rows coloured as they finish
    Sobel,
    /// Measured speedup beside Amdahl's law, as the serial share is dialled up
    Amdahl,
    /// Two honest runs that differ in the last bit, until they part
    Butterfly,
    /// One warp, line by line: sectors, banks and divergence
    Warp,
    /// Waves through a double slit
    Waves,
}

impl Name {
    pub fn word(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    /// The lab whose solutions it runs.
    pub fn lab(self) -> &'static str {
        match self {
            Self::Race | Self::Amdahl | Self::Butterfly => "nbody",
            Self::Sobel | Self::Warp => "sobel",
            Self::Waves => "fdtd",
        }
    }

    /// The rung that it runs unless told otherwise: the fastest where speed is the point, else the plainest.
    pub fn rung(self) -> &'static str {
        if matches!(self, Self::Race | Self::Waves) { REFERENCE } else { "plain" }
    }

    /// Builds what the demo runs.
    pub fn prepare<'a>(self, cast: &Cast<'a>) -> Result<Box<dyn Show + 'a>> {
        Ok(match self {
            Self::Race => Box::new(race::Race::new(cast)?),
            Self::Sobel => Box::new(sobel::Rows::new(cast)?),
            Self::Amdahl => Box::new(amdahl::Amdahl::new(cast)?),
            Self::Butterfly => Box::new(butterfly::Butterfly::new(cast)?),
            Self::Warp => Box::new(warp::Warp::new(cast)?),
            Self::Waves => Box::new(waves::Waves::new(cast)?),
        })
    }
}

/// Whose code a demo runs.
pub struct Cast<'a> {
    pub context: &'a Context,
    pub lab: &'a Lab,
    pub submission: &'a Submission,
    /// Whether the user named it.
    pub is_named: bool,
}

impl<'a> Cast<'a> {
    fn runner(&self, track: Track) -> Result<Solution<'a>> {
        Solution::require(self.context, self.lab, self.submission, track, &Lease::default())
    }
}

/// The controls that a recording sets at one of its stops.
pub type Stop = Vec<(&'static str, usize)>;

pub trait Show {
    fn controls(&self) -> Vec<Control>;

    /// Shows frames until the take is over. If it returns sooner, it is played again.
    fn play(&mut self, take: &Take) -> Result<()>;

    /// A recording spends an equal time at each stop.
    fn tour(&self) -> Vec<Stop> {
        vec![Vec::new()]
    }

    fn takes_a_photo(&self) -> bool {
        false
    }
}

/// Plays until the stage is closed. With `forgiving`, a solution's failure is shown, and a restart tries again.
pub fn perform(show: &mut dyn Show, stage: &Stage, forgiving: bool) -> Result<()> {
    while let Some(take) = stage.next_take() {
        match show.play(&take) {
            Err(error) if forgiving => {
                terminal::print_error(&error.message);
                let mut scene =
                    Scene::titled("The solution stopped", "Press R to try again. `parlab check` says more.");
                let message: String = format::printable(&error.message).chars().take(900).collect();
                scene.paragraph([MARGIN, 260.0], 1800.0, 36.0, Ink::ORANGE, &message);
                take.show(scene);
                take.rest();
            }
            outcome => outcome?,
        }
    }
    Ok(())
}

/// The solution's gpu track on a card, or why it will not run on one.
fn card_runner<'a>(cast: &Cast<'a>) -> Result<Result<Solution<'a>, &'static str>> {
    const NO_CARD: &str = "No GPU is in use here, and the simulator says nothing of a card's speed. Record this demo on a card with --export, and it plays anywhere.";
    let Cast { context, lab, submission, .. } = cast;
    // Asking for the driver first spares a machine without one the search for a kernel compiler.
    let has_card =
        || Card::driver_version().is_some() && context.gpus().is_ok_and(|gpus| gpus.card.is_some());
    if context.device != DeviceChoice::Cuda && !has_card() {
        return Ok(Err(NO_CARD));
    }
    if !submission.has(lab, Track::Gpu) || submission.same_code(&lab.shipped(STUB)?, lab, Track::Gpu) {
        return Ok(Err("This solution has no GPU code yet."));
    }
    cast.runner(Track::Gpu).map(Ok)
}

fn generate(lab: &Lab, recipe: &Settings, precision: Precision, seed: u64) -> Result<Values> {
    lab.problem
        .generate(recipe, precision, seed)
        .map_err(|cause| Error::usage(format!("{}: {cause}", lab.name)))
}

fn call(runner: &mut Solution, inputs: &Values, call: &Call) -> Result<Run> {
    let subject = format!("{} {} ({})", runner.lab.name, runner.track, runner.submission.label());
    runner.call(std::slice::from_ref(inputs), call).map_err(|failure| failure.into_error(&subject))
}

/// Takes `steps` steps from `state`, leaves the result there, and returns the seconds that they took.
fn advance(runner: &mut Solution, state: &mut Values, steps: usize, how: &Call) -> Result<f64> {
    *state = std::mem::take(state).with("steps", Value::Count(steps));
    let run = call(runner, state, how)?;
    for (name, array) in run.outputs.iter().flat_map(Values::arrays) {
        *state = std::mem::take(state).with(name, Value::Array(array.clone()));
    }
    Ok(run.elapsed.as_secs_f64())
}

/// The thread counts that a control offers, up to `most`.
fn thread_choices(most: usize) -> Vec<usize> {
    let mut counts = timing::thread_counts(most);
    counts.extend([os::cores().min(most), most]);
    counts.sort_unstable();
    counts.dedup();
    counts
}
