//! Asking the driver and the cards, always in a child process with a time limit: a broken one can hang or crash
//! whoever calls it.

use std::fmt;
use std::time::{Duration, Instant};

use parlab_cuda::{Card, Mode, OpenError, Simulated, Toolchain};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::DeviceProcess;
use super::messages::{Probed, Task};
use crate::confine::{Cell, Rules};
use crate::report::Verdict;
use crate::run::child::Printed;
use crate::run::{Failure, Outcome};
use crate::words;

/// A card that gave the known answer.
#[derive(Debug, Serialize, Deserialize)]
pub struct Sound {
    /// Starting the driver, loading the compiler and creating a context.
    pub start: Duration,
    pub free_bytes: Option<u64>,
}

/// Why a card did not.
#[derive(Debug, Serialize, Deserialize)]
pub enum Ailment {
    Closed(OpenError),
    Hangs(Duration),
    Wrong { wrong: usize, of: usize },
    Fails(String),
}

impl Ailment {
    pub fn diagnosis(&self) -> &'static str {
        match self {
            Self::Closed(OpenError::Failed(_)) | Self::Fails(_) => "card-fails",
            Self::Closed(error) => error.diagnosis(),
            Self::Hangs(_) => "card-hangs",
            Self::Wrong { .. } => "card-answers-wrongly",
        }
    }
}

impl fmt::Display for Ailment {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        const LOOK: &str = "an administrator should look for `Xid` in `dmesg`, and";
        match self {
            Self::Closed(error) => write!(formatter, "{error}"),
            Self::Hangs(limit) => write!(
                formatter,
                "a small test kernel had not finished after {limit:?}; {LOOK} end the card's processes or reset it"
            ),
            Self::Wrong { wrong, of } => write!(
                formatter,
                "a small test kernel got {} of its {} results wrong; {LOOK} keep the card out of use",
                words::grouped(*wrong as u64),
                words::grouped(*of as u64)
            ),
            Self::Fails(why) => {
                write!(formatter, "a small test kernel failed ({why}); {LOOK} reset the card")
            }
        }
    }
}

fn ask<T: DeserializeOwned>(cell: Option<Cell>, task: &Task, time_limit: Duration) -> Outcome<T> {
    let mut printed = Printed::new(1 << 20).map_err(Failure::machine)?;
    let mut process = DeviceProcess::spawn(cell, task, &printed, Vec::new())?;
    process.answer(&mut printed, Instant::now() + time_limit, || Failure::new(Verdict::TimedOut, "", ""))
}

/// The cards that `CUDA_VISIBLE_DEVICES` allows, in the order of their numbers.
pub fn list_cards(time_limit: Duration) -> Probed {
    if Card::driver_version().is_none() {
        return Card::probe();
    }
    ask(None, &Task::Probe, time_limit).unwrap_or_else(|failure| match failure.verdict {
        Verdict::TimedOut => Err(OpenError::Hangs),
        _ => Err(OpenError::Failed(failure.message)),
    })
}

/// Runs the known-answer kernel on a card, or with no `ordinal` on the simulator. A `cell` confines it.
pub fn examine(
    toolchain: &Toolchain,
    ordinal: Option<u32>,
    cell: Option<Cell>,
    time_limit: Duration,
) -> Result<Sound, Ailment> {
    let rules = cell.as_ref().map(|cell| Box::new(cell.rules.clone()));
    let task = Task::Examine { toolchain: toolchain.clone(), ordinal, rules };
    ask(cell, &task, time_limit).unwrap_or_else(|failure| match failure.verdict {
        Verdict::TimedOut => Err(Ailment::Hangs(time_limit)),
        _ => Err(Ailment::Fails(failure.message.trim_end_matches([':', ' ']).to_owned())),
    })
}

/// The child's side of [`examine`].
pub(super) fn serve(
    toolchain: &Toolchain,
    ordinal: Option<u32>,
    rules: Option<&Rules>,
) -> Result<Sound, Ailment> {
    let started = Instant::now();
    let open = || match ordinal {
        Some(ordinal) => Card::open(toolchain, ordinal).map_err(Ailment::Closed),
        None => Simulated::open(toolchain, Mode::Plain).map_err(|error| Ailment::Fails(error.to_string())),
    };
    let mut device = match rules {
        Some(rules) => rules.open_device(toolchain, || Ok(open())).map_err(Ailment::Fails)??,
        None => open()?,
    };
    let sound = Sound { start: started.elapsed(), free_bytes: ordinal.and_then(|_| Card::free_bytes()) };
    match parlab_cuda::count_wrong_answers(&mut *device) {
        Ok((0, _)) => Ok(sound),
        Ok((wrong, of)) => Err(Ailment::Wrong { wrong, of }),
        // What follows the cause is advice for a student's own kernel.
        Err(error) => {
            Err(Ailment::Fails(error.to_string().split("; ").next().unwrap_or_default().to_owned()))
        }
    }
}
