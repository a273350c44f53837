//! The device process of a program that runs by itself, and has started this one.

use std::os::unix::net::UnixStream;
use std::sync::{Arc, Mutex};
use std::thread;

use parlab_base::error::{Error, Result};
use parlab_base::parallel::lock;
use parlab_cudart::{Log, Settings, library};
use parlab_report::Verdict;
use parlab_report::program::ProgramReport;
use parlab_runner::device::spec::SIMULATOR;
use parlab_sandbox::foreground;

use super::summary::{Impatience, TICK, absorb};
use crate::estimate::open_card;

/// Serves the parent until it ends. `show` is called before the parent goes, if it leaves in good order.
pub fn serve_parent(show: impl FnOnce(&ProgramReport)) -> Result<()> {
    if !std::fs::exists(format!("/dev/fd/{}", library::DESCRIPTOR)).unwrap_or(true) {
        return Err(Error::usage("only a program from `parlab nvcc` starts this command"));
    }
    // SAFETY: the program's library passes this descriptor, and this runs once.
    let socket: UnixStream = unsafe { parlab_api::harness::inherit(library::DESCRIPTOR) };
    // Ctrl-C is the program's to act on.
    foreground::catch_interrupts();
    let (log, parent) = (Arc::new(Mutex::new(Log::default())), std::os::unix::process::parent_id());
    let shared = Arc::clone(&log);
    let card =
        std::env::var("PARLAB_CARD").map_or(Ok(Default::default()), |name| open_card(&name, "".as_ref()))?;
    let estimated_card = Some(&*Box::leak(Box::new(card)));
    let server = thread::spawn(move || {
        parlab_cudart::serve(
            socket,
            Settings { shortcuts: true, estimated_card, ..Settings::default() },
            shared,
        )
    });
    let mut impatience = Impatience::new();
    while !server.is_finished() && std::os::unix::process::parent_id() == parent {
        impatience.look_at(&lock(&log));
        thread::sleep(TICK);
    }
    let log = lock(&log).clone();
    let mut report = ProgramReport::new(SIMULATOR);
    if !log.parted && !log.stopped && (log.running.is_some() || foreground::caught().is_some()) {
        report.interrupted_by = Some(foreground::caught().unwrap_or(foreground::TERMINATE));
        report.conclude(Verdict::Skipped, "the program was stopped");
    }
    let crashed = log.crashed;
    absorb(&mut report, log);
    show(&report);
    if server.is_finished()
        && let Ok(parting) = server.join()
    {
        // A crash stays a crash, for a debugger or a shell to see.
        parting.let_go(Some(report.exit() as u8).filter(|&code| code != 0 && !crashed));
    }
    Ok(())
}
