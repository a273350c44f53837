//! The test of a card: a small kernel whose answer is known.

use std::fmt;
use std::time::{Duration, Instant};

use parlab_base::format;
use parlab_cuda::{Card, OpenError, Simulated, SimulatorMode, Toolchain};
use parlab_sandbox::Policy;
use serde::{Deserialize, Serialize};

use super::spec::open_confined;

/// A card that gave the known answer.
#[derive(Debug, Serialize, Deserialize)]
pub struct HealthyCard {
    /// Starting the driver, loading the compiler and creating a context.
    pub start: Duration,
    pub free_bytes: Option<u64>,
}

/// Why a card did not.
#[derive(Debug, Serialize, Deserialize)]
pub enum CardFault {
    Closed(OpenError),
    Hangs(Duration),
    Wrong { wrong: usize, of: usize },
    Fails(String),
}

impl fmt::Display for CardFault {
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
                format::grouped(*wrong as u64),
                format::grouped(*of as u64)
            ),
            Self::Fails(why) => {
                write!(formatter, "a small test kernel failed ({why}); {LOOK} reset the card")
            }
        }
    }
}

/// Runs the test in this process, which is a device process.
pub(super) fn run_test(
    toolchain: &Toolchain,
    ordinal: Option<u32>,
    policy: Option<&Policy>,
) -> Result<HealthyCard, CardFault> {
    let started = Instant::now();
    let open = || match ordinal {
        Some(ordinal) => Card::open(toolchain, ordinal).map_err(CardFault::Closed),
        None => Simulated::open(toolchain, SimulatorMode::Plain)
            .map_err(|error| CardFault::Fails(error.to_string())),
    };
    let mut device = match policy {
        Some(policy) => {
            open_confined(policy, toolchain, open).map_err(|error| CardFault::Fails(error.message))??
        }
        None => open()?,
    };
    let healthy =
        HealthyCard { start: started.elapsed(), free_bytes: ordinal.and_then(|_| Card::free_bytes()) };
    match parlab_cuda::count_wrong_answers(&mut *device) {
        Ok((0, _)) => Ok(healthy),
        Ok((wrong, of)) => Err(CardFault::Wrong { wrong, of }),
        // What follows the cause is advice for a student's own kernel.
        Err(error) => {
            Err(CardFault::Fails(error.to_string().split("; ").next().unwrap_or_default().to_owned()))
        }
    }
}
