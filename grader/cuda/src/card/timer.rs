//! Timing operations with the card's own events, which are pooled.

use std::collections::VecDeque;
use std::time::Duration;

use cudarc::driver::sys::{CUevent, CUstream};

use crate::Span;
use crate::driver::{DriverResult, call, fetch};

/// Events made ahead, so that a short run creates none while it is being timed.
const EVENTS_AHEAD: usize = 512;

pub(super) struct EventTimer {
    /// The event that starts are measured from.
    origin: CUevent,
    origin_recorded: bool,
    started: Option<CUevent>,
    unread: VecDeque<(CUevent, CUevent)>,
    spare: Vec<CUevent>,
}

impl EventTimer {
    pub fn new() -> DriverResult<Self> {
        let spare = (0..EVENTS_AHEAD).map(|_| new_event()).collect::<DriverResult<_>>()?;
        Ok(Self {
            origin: new_event()?,
            origin_recorded: false,
            started: None,
            unread: VecDeque::new(),
            spare,
        })
    }

    /// Marks a start on `stream`. The first start also sets the origin, on the stream `idle`.
    pub fn start(&mut self, stream: CUstream, idle: CUstream) -> DriverResult<()> {
        if !self.origin_recorded {
            call!(cuEventRecord(self.origin, idle))?;
            self.origin_recorded = true;
        }
        let event = self.record(stream)?;
        // An operation that failed has left its start behind.
        self.spare.extend(self.started.replace(event));
        Ok(())
    }

    pub fn end(&mut self, stream: CUstream) -> DriverResult<()> {
        let end = self.record(stream)?;
        self.unread.extend(self.started.take().map(|start| (start, end)));
        Ok(())
    }

    /// Waits for the oldest unread operation, and returns its times.
    pub fn next_span(&mut self) -> DriverResult<Option<Span>> {
        let Some((start, end)) = self.unread.pop_front() else { return Ok(None) };
        call!(cuEventSynchronize(self.origin))?;
        call!(cuEventSynchronize(end))?;
        let span = Span { start: between(self.origin, start)?, duration: between(start, end)? };
        self.spare.extend([start, end]);
        Ok(Some(span))
    }

    /// Measures from the next operation on.
    pub fn restart(&mut self) {
        self.origin_recorded = false;
    }

    fn record(&mut self, stream: CUstream) -> DriverResult<CUevent> {
        let event = self.spare.pop().map_or_else(new_event, Ok)?;
        call!(cuEventRecord(event, stream))?;
        Ok(event)
    }
}

fn new_event() -> DriverResult<CUevent> {
    fetch!(cuEventCreate(_, 0))
}

/// Events on different streams can land slightly out of order; that reads as zero.
fn between(from: CUevent, to: CUevent) -> DriverResult<Duration> {
    let milliseconds: f32 = fetch!(cuEventElapsedTime(_, from, to))?;
    Ok(Duration::try_from_secs_f64(f64::from(milliseconds) / 1e3).unwrap_or_default())
}
