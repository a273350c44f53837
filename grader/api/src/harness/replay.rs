//! Makes one call that `parlab debug` has saved. No grader is there, so a debugger can run it again and again.

use std::backtrace::Backtrace;
use std::fs::File;
use std::io;
use std::path::Path;

use memmap2::{MmapMut, MmapOptions};

use crate::wire::{self, CallBatch, REPLAY_FILES, REPLAY_VARIABLE};

/// The call and a private copy of its arrays, if this program has been started for one.
pub(super) fn saved() -> Option<io::Result<(CallBatch, MmapMut)>> {
    let folder = std::env::var_os(REPLAY_VARIABLE)?;
    let [call, arena] = REPLAY_FILES.map(|name| File::open(Path::new(&folder).join(name)));
    // SAFETY: nothing writes the file while it is being debugged.
    let read = || Ok((wire::receive(call?)?, unsafe { MmapOptions::new().map_copy(&arena?)? }));
    Some(read())
}

/// A panic prints the solution's own frames, and then aborts, at which a debugger stops.
pub(super) fn show_panics() {
    let first = std::sync::Mutex::new(());
    std::panic::set_hook(Box::new(move |panic| {
        let _only_one = first.lock();
        eprintln!("It {panic}\nBacktrace, innermost first:");
        let trace = Backtrace::force_capture().to_string();
        let lines: Vec<_> = trace.lines().map(str::trim).collect();
        for pair in lines.windows(2) {
            // A library's paths are whole, and the names of the grader's files begin with `_`.
            let place = pair[1].strip_prefix("at ").map(|place| place.trim_start_matches("./"));
            if let Some(place) = place.filter(|place| {
                !place.starts_with(['/', '_']) && !place.starts_with("api/src/") && place.contains(".rs:")
            }) {
                let function = pair[0].rsplit("solution::").next().unwrap_or_default();
                eprintln!("  {place} in {function}");
            }
        }
        std::process::abort();
    }));
}
