//! The CUDA compiler.

use std::time::Duration;

use parlab_base::os;
use parlab_cuda::{DeviceInfo, Toolchain, ToolchainSearch};
use parlab_runner::device::health::CardFault;
use parlab_runner::device::queries;

use super::check::{Check, Status};
use super::diagnosis::Diagnosis;

pub const NAME: &str = "cuda-compiler";

/// Also returns the compiler, if it works and suits `card`.
pub fn check(card: Option<&DeviceInfo>) -> (Check, Option<Toolchain>) {
    let search =
        ToolchainSearch { offline: true, card: card.cloned(), ..ToolchainSearch::new(os::cache_folder()) };
    let mut found = Toolchain::find(&search, &mut |_| {});
    if card.is_some() && search.choice.is_none() && !found.as_ref().is_ok_and(Toolchain::is_nvrtc) {
        // The search passes over an NVRTC that does not suit the card, which is just what should be said.
        found = Toolchain::any_nvrtc(&search.cache).map_or(found, Ok);
    }
    let toolchain = match found {
        Ok(toolchain) => toolchain,
        Err(error) if search.choice.is_some() => {
            return (Check::problem(NAME, Status::Fault, Diagnosis::NoCompiler, error), None);
        }
        Err(_) => {
            let text = "none is installed; the first gpu track fetches one, and `parlab setup` does it now";
            return (Check::problem(NAME, Status::Absent, Diagnosis::NoCompiler, text), None);
        }
    };
    let check = match (card.map(|card| toolchain.check_suits(card)), &toolchain) {
        (Some(Err(why)), Toolchain::Clang { .. }) => {
            Check::problem(NAME, Status::Warning, Diagnosis::NoCompiler, why)
        }
        (Some(Err(why)), Toolchain::Nvrtc { version, .. }) => {
            let is_newer =
                card.and_then(|card| card.driver_version).is_some_and(|driver| driver.0 < version.0);
            let diagnosis = if is_newer {
                Diagnosis::CompilerNewerThanDriver
            } else {
                Diagnosis::CompilerDoesNotSuitCard
            };
            Check::problem(NAME, Status::Fault, diagnosis, why)
        }
        _ => match queries::test_device(&toolchain, None, None, Duration::from_secs(60)) {
            Ok(_) => Check::ok(NAME, format!("{toolchain}, at {}", toolchain.path().display())),
            Err(fault) => {
                let why = if let CardFault::Fails(why) = fault { why } else { "no right answer".to_owned() };
                let text =
                    format!("{toolchain} fails on a small test kernel ({why}); run `parlab setup --refetch`");
                Check::problem(NAME, Status::Fault, Diagnosis::CompilerFails, text)
            }
        },
    };
    let toolchain = (check.status == Status::Ok).then_some(toolchain);
    (check, toolchain)
}
