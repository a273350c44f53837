//! The demos, a module each.

mod amdahl;
mod butterfly;
mod race;
mod sobel;
mod warp;
mod waves;

use parlab_base::error::Result;
use parlab_lab::REFERENCE;

use crate::demo::Demo;
use crate::solution::SolutionSource;

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum DemoKind {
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

impl DemoKind {
    /// As the command line spells it.
    pub fn name(self) -> String {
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
    pub fn default_rung(self) -> &'static str {
        if matches!(self, Self::Race | Self::Waves) { REFERENCE } else { "plain" }
    }

    /// Builds what the demo runs.
    pub(crate) fn build<'a>(self, source: &SolutionSource<'a>) -> Result<Box<dyn Demo + 'a>> {
        Ok(match self {
            Self::Race => Box::new(race::Race::new(source)?),
            Self::Sobel => Box::new(sobel::Sobel::new(source)?),
            Self::Amdahl => Box::new(amdahl::Amdahl::new(source)?),
            Self::Butterfly => Box::new(butterfly::Butterfly::new(source)?),
            Self::Warp => Box::new(warp::Warp::new(source)?),
            Self::Waves => Box::new(waves::Waves::new(source)?),
        })
    }
}
