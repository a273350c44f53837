//! The NVIDIA driver, and how many cards it sees.

use parlab_base::format;
use parlab_cuda::{Card, DeviceInfo, OpenError};

use super::check::{Check, Status};
use super::diagnosis::Diagnosis;

pub const NAME: &str = "driver";

pub fn check(listed: &Result<Vec<Result<DeviceInfo, OpenError>>, OpenError>, required: u32) -> Check {
    let problem =
        |status, diagnosis, text: &dyn std::fmt::Display| Check::problem(NAME, status, diagnosis, text);
    let on_bus = Card::count_on_bus();
    let status_without_cards = if required == 0 { Status::Absent } else { Status::Fault };
    let count = match listed {
        Ok(cards) => cards.len() as u32,
        Err(OpenError::NoDriver | OpenError::NoCard) if on_bus == 0 => {
            let text = match required {
                0 => "there is no NVIDIA card, so gpu tracks run on the simulator".to_owned(),
                _ => {
                    format!("there is no NVIDIA card, where there should be {required}; see `lspci -d 10de:`")
                }
            };
            return problem(status_without_cards, Diagnosis::NoCard, &text);
        }
        Err(error @ OpenError::NoDriver) => {
            let text = "there is an NVIDIA card, but no driver is running; install or load it (`modprobe nvidia`). \
                Until then gpu tracks run on the simulator";
            return problem(Status::Fault, error.into(), &text);
        }
        Err(error @ OpenError::Hidden(_)) => return problem(status_without_cards, error.into(), error),
        Err(OpenError::NoCard) => 0,
        Err(error) => return problem(Status::Fault, error.into(), error),
    };
    let (major, minor) = Card::driver_version().unwrap_or_default();
    let visible = std::env::var("CUDA_VISIBLE_DEVICES").ok();
    let seen = format!(
        "CUDA {major}.{minor}, with {}{}",
        format::counted(count as usize, "card", "cards"),
        visible.as_ref().map(|list| format!(" under CUDA_VISIBLE_DEVICES={list}")).unwrap_or_default()
    );
    let advice = "compare `nvidia-smi -L` with `lspci -d 10de:`, and look for `Xid` in `dmesg`";
    if count < required {
        problem(
            Status::Fault,
            Diagnosis::CardMissing,
            &format!("{seen}, where there should be {required}; {advice}"),
        )
    } else if count < on_bus && visible.is_none() {
        // A container may have been given only some of them.
        let status = if count == 0 { Status::Fault } else { Status::Warning };
        problem(status, Diagnosis::CardMissing, &format!("{seen}, where the PCI bus has {on_bus}; {advice}"))
    } else {
        Check::ok(NAME, seen)
    }
}
