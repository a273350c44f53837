//! Which device a solution runs on.

use parlab_api::wire::POOL_BYTES;
use parlab_base::error::{Error, Result};
use parlab_base::os;
use parlab_cuda::{CardModel, Compiler, SimulatorMode, Toolchain};
use parlab_sandbox::{DeviceKind, Policy};
use serde::{Deserialize, Serialize};

pub const SIMULATOR: &str = "simulator";

/// What the simulator's fresh memory holds. The `unwritten` mistakes of `selftest` hold it to that.
pub(crate) const SIMULATOR_JUNK: u8 = 0xcd;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum DeviceChoice {
    /// A card if there is one, and otherwise the simulator
    #[default]
    Auto,
    /// A card
    Cuda,
    /// The simulator
    Sim,
}

/// Where kernels run, and how they are compiled.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Target {
    /// The card's name, or "simulator".
    pub name: String,
    /// `None` for the card.
    pub simulator: Option<SimulatorMode>,
    pub fuse_multiply_add: bool,
    /// The card whose time the simulator keeps. It then runs only a sample of large launches.
    pub estimated_card: Option<Box<CardModel>>,
}

impl Target {
    pub fn simulate(&mut self, mode: SimulatorMode) {
        SIMULATOR.clone_into(&mut self.name);
        self.simulator = Some(mode);
    }

    /// The bytes, repeating, that the device's memory holds before anything is written to it.
    pub fn junk(&self) -> [u8; 4] {
        if self.simulator.is_some() { [SIMULATOR_JUNK; 4] } else { parlab_cuda::JUNK_WORD.to_le_bytes() }
    }
}

/// All that a device process needs to open its device.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct DeviceSpec {
    pub target: Target,
    pub toolchain: Toolchain,
    /// The card's number, once it is leased.
    pub ordinal: u32,
    /// How many contexts of its own a call may set up.
    pub max_contexts: Option<u32>,
    /// Whether speed is that of the whole call, and not of the kernels.
    pub is_host_to_host: bool,
    /// The front of the arena, from which pinned memory is allocated.
    pub pool_bytes: u64,
}

impl DeviceSpec {
    pub fn card(name: &str, toolchain: &Toolchain) -> Self {
        let target =
            Target { name: name.to_owned(), simulator: None, fuse_multiply_add: true, estimated_card: None };
        // The arena is a file, so under a cap on those the arrays must keep some of the room.
        let pool_bytes = os::file_size_cap().map_or(POOL_BYTES, |cap| POOL_BYTES.min((cap / 2) >> 20 << 20));
        Self {
            target,
            toolchain: toolchain.clone(),
            ordinal: 0,
            max_contexts: None,
            is_host_to_host: false,
            pool_bytes,
        }
    }

    /// Under CUDA's runtime, managed memory comes from the pool too, and may have to hold all of a solution's arrays.
    pub(crate) fn make_room_for_managed_memory(&mut self) {
        if os::file_size_cap().is_none() && os::memory_cap().is_none() {
            self.pool_bytes = 8 * POOL_BYTES;
        }
    }

    /// What its sandbox must allow.
    pub fn kind(&self) -> DeviceKind {
        match &self.toolchain {
            Toolchain::Clang { program, .. } => {
                let libraries = self.toolchain.readable_paths().into_iter().map(|prefix| prefix.join("lib"));
                DeviceKind::SimulatorWithClang { files: libraries.chain([program.clone()]).collect() }
            }
            Toolchain::Nvrtc { .. } if self.target.simulator.is_some() => DeviceKind::Simulator,
            Toolchain::Nvrtc { .. } => DeviceKind::Card,
        }
    }
}

/// Opens a device with `open`, and leaves this process under `policy`.
pub(super) fn open_confined<T>(
    policy: &Policy,
    toolchain: &Toolchain,
    open: impl FnOnce() -> T,
) -> Result<T> {
    // The library stays loaded, so its folder need not be within reach afterwards.
    Compiler::load(toolchain).map_err(|error| Error::machine(error.to_string()))?;
    policy.open_device(open)
}
