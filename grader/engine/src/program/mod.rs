//! Whole CUDA programs: choosing their compiler and device, running them, and being their device process.

mod device;
mod run;
mod summary;

use std::path::Path;

use parlab_base::error::{Error, Result};
use parlab_base::terminal;
use parlab_compile::cuda::ProgramBuilder;
use parlab_cuda::{ProgramCompiler, ToolchainSearch};
use parlab_report::Verdict;
use parlab_runner::device::gpus;
use parlab_runner::device::spec::{DeviceChoice, SIMULATOR};

pub use device::serve_parent;
pub use parlab_cudart::Settings;
pub use parlab_cudart::library::COMMAND as DEVICE_COMMAND;
pub use run::ProgramRun;

/// A builder for the device that `choice` comes to, and that device's name.
pub fn builder(
    choice: DeviceChoice,
    cache: &Path,
    offline: bool,
) -> Result<(ProgramBuilder<'static>, String)> {
    let refuse_or_note = |reason: String| {
        if choice == DeviceChoice::Cuda {
            return Err(Error::machine(reason));
        }
        terminal::note(&format!("The card is not used, because {reason}."));
        Ok(())
    };
    let mut search = ToolchainSearch::new(cache);
    search.offline |= offline;
    match (choice != DeviceChoice::Sim).then(gpus::probe) {
        Some(Ok(mut cards)) => search.card = Some(cards.swap_remove(0).1),
        Some(Err(none)) if choice == DeviceChoice::Cuda || none.verdict == Verdict::MachineFault => {
            refuse_or_note(none.reason)?
        }
        _ => {}
    }
    let compiler =
        ProgramCompiler::find(&search, &mut terminal::note).map_err(|error| Error::machine(error.0))?;
    if let Some(reason) = compiler.mismatch(&search) {
        refuse_or_note(format!("{reason}; a CUDA toolkit that suits the driver would use it"))?;
        search.card = None;
    }
    let device = search.card.as_ref().map_or(SIMULATOR, |card| &card.name).to_owned();
    Ok((ProgramBuilder::new(compiler, search)?, device))
}
