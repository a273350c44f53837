//! The runtime as a lab's `gpu.cu` meets it: one process that is called many times, with a trace of each call.

use std::collections::BTreeMap;
use std::io;
use std::os::unix::net::UnixStream;
use std::rc::Rc;
use std::sync::Arc;

use parlab_base::lines::LineTable;
use parlab_cuda::{CardModel, Device, DeviceError, Fault, FindingKind, OperationKind, Timekeeper, Trace};

use super::lab::{CallState, Lab};
use super::state::{Kind, Session, Settings};
use crate::channel::{Channel, Order};
use crate::places::Places;
use crate::status::{Failure, Outcome};

/// The code with which a solution is made to exit, once its call cannot go on.
const STOPPED: u8 = 3;

pub struct SolutionRuntime {
    session: Session,
    /// Whether the solution has crashed or exited, or has been stopped.
    has_ended: bool,
}

impl SolutionRuntime {
    /// `table` has the lines of the solution's program, which was built from `sources`.
    pub fn new(
        solution: UnixStream,
        lab: Lab,
        table: Option<LineTable>,
        sources: BTreeMap<String, String>,
    ) -> Self {
        let settings =
            Settings { profile: lab.mode.is_some_and(|mode| mode.counts()), ..Settings::default() };
        let mut session = Session::new(Channel(solution), settings, Arc::default());
        (session.places, session.lab) = (Places::of_solution(table, sources), Some(lab));
        Self { session, has_ended: false }
    }

    /// From now on its kernels are not run, and each call's trace has an estimate for `card`.
    pub fn estimate_for(&mut self, card: &CardModel) {
        self.session.timekeeper = Some(Timekeeper::new(card.clone()));
    }

    /// The channel to the solution, for as long as that may ask for more.
    pub fn channel(&self) -> Option<&UnixStream> {
        Some(&self.session.channel.0).filter(|_| !self.has_ended)
    }

    pub fn device(&mut self) -> Option<&mut dyn Device> {
        Some(&mut *self.session.lab.as_mut()?.device)
    }

    /// Comes before each call of the solution. The simulator `samples` its large launches if asked.
    pub fn begin(
        &mut self,
        arena_bytes: u64,
        samples: bool,
        left_out: Option<OperationKind>,
    ) -> io::Result<()> {
        self.session.lab.iter_mut().try_for_each(|lab| {
            lab.call = CallState { samples, left_out, peak_bytes: lab.live_bytes, ..CallState::default() };
            lab.map_arena(arena_bytes)
        })
    }

    /// Carries out the solution's next request.
    pub fn answer(&mut self) {
        let session = &mut self.session;
        let Err(end) = session.channel.receive().map_err(Failure::from).and_then(|call| session.answer(call))
        else {
            return;
        };
        self.has_ended = true;
        session.report_unchecked_errors();
        // A solution that has gone needs no answer.
        let _ = session.channel.send(&if matches!(end, Failure::Stop) {
            Order::Exit(STOPPED)
        } else {
            Order::Return(1)
        });
    }

    /// What has happened since [`SolutionRuntime::begin`], and what has ended the call, if anything has.
    pub fn finish(&mut self) -> (Trace, Option<DeviceError>) {
        let log = std::mem::take(&mut *self.session.log());
        let has_crashed = self.session.context.crash.is_some();
        let Some(lab) = &mut self.session.lab else { return (Trace::default(), None) };
        let (call, trace) = (std::mem::take(&mut lab.call), lab.device.take_trace());
        let found = log.findings.first().filter(|_| self.has_ended || has_crashed).map(|finding| {
            if finding.kind == FindingKind::EndlessLoop { Fault::Endless } else { Fault::Finding }
                .error(&finding.message)
        });
        let error = found
            .or(call.error)
            .or(log.lacking.map(DeviceError::Unsupported))
            .or(trace.as_ref().err().cloned());
        // Why a call has failed is worth knowing beside the status that the solution has printed.
        let notes = log.notes.iter().filter(|note| note.contains(" failed with "));
        let trace = Trace {
            findings: log.findings,
            cautions: log.cautions,
            coverage: log.coverage,
            profiles: log.profiles.into_iter().map(|(_, profile)| profile).collect(),
            longest_chain: call.longest_chain,
            path: self.session.machine.take_path(),
            printed: notes.map(|note| format!("parlab: {note}\n")).collect(),
            peak_bytes: call.peak_bytes,
            upload_hashes: call.upload_hashes,
            estimate: self.session.timekeeper.as_mut().map(Timekeeper::take_estimate),
            ..trace.unwrap_or_default()
        };
        (trace, error)
    }
}

impl Session {
    pub(super) fn begin_call(&mut self, arena: u64) -> Outcome {
        self.lab.iter_mut().for_each(|lab| (lab.arena_start, lab.calls) = (arena, lab.calls + 1));
        self.load()
    }

    pub(super) fn end_call(&mut self) -> Outcome {
        let is_in_arrays =
            |start: &u64| self.allocations.get(start).is_some_and(|found| found.kind == Kind::Registered);
        if let Some(pending) =
            self.context.pending.iter().find(|pending| pending.writes && is_in_arrays(&pending.allocation))
        {
            let message = format!(
                "The function returns while {} may still be writing its answer. Wait first, with cudaDeviceSynchronize().",
                pending.what
            );
            self.report(FindingKind::MissingWait, &Rc::clone(&pending.call), None, None, message);
        }
        self.report_unchecked_errors();
        self.wait_for_all()?;
        // The next call's arrays lie elsewhere, and must be free to be registered in turn.
        let lab = self.lab.as_ref().ok_or(Failure::Leaving)?;
        let registered = self
            .allocations
            .values()
            .filter(|found| found.kind == Kind::Registered && lab.shared(found.start, 1).is_some());
        let registered: Vec<_> = registered.map(|found| found.start).collect();

        // Memory may be kept for the next call. It is a leak when the same place has kept some in two calls.
        let mut calls_of = BTreeMap::new();
        for (start, &call) in &lab.made_in {
            if let Some(found) = self.allocations.get(start) {
                calls_of
                    .entry(found.made.stack.clone())
                    .and_modify(|calls: &mut [u64; 2]| *calls = [calls[0].min(call), calls[1].max(call)])
                    .or_insert([call; 2]);
            }
        }
        self.report_leaks(|found| calls_of.get(&found.made.stack).is_some_and(|[first, last]| first < last));
        registered.into_iter().try_for_each(|start| self.unpin(start))
    }
}
