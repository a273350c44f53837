//! Calls a solution on several ranks.
//!
//! One launch serves every case: a case with fewer ranks gets a communicator of the first few.

use std::sync::Arc;
use std::time::{Duration, Instant};

use parlab_api::wire::CallBatch;
use parlab_api::wire::ranks::{PeerDatatype, RankCommand};
use parlab_base::error::Result;
use parlab_base::format;
use parlab_lab::{BASELINE, Definition, Lab, Origin};
use parlab_reference::mpi::{self, Distributed, RankLayout, Traffic};
use parlab_reference::{Precision, Values};
use parlab_report::{Diagnosis, PeakMemory, Verdict};
use rayon::prelude::*;

use super::launcher::Launcher;
use super::monitor::{Finished, Monitor};
use super::session::Session;
use crate::device::spec::Target;
use crate::executor::{Call, Executor, RankRecord, Run};
use crate::failure::{Failure, Outcome, shorten, tampered};
use crate::program::Program;

/// What the allocator, and the library's buffers for each peer, may yet grow by in a solution that leaks nothing.
const SETTLING_BYTES: u64 = 16 << 20;
const SETTLING_BYTES_A_RANK: u64 = 4 << 20;

pub struct MpiExecutor {
    program: Program,
    problem: Arc<Definition>,
    launcher: &'static Launcher,
    /// The fewest ranks to launch, so that a later case needs no launch of its own.
    launched: usize,
    /// Whether MPI's calls run unchecked, at full speed.
    is_timed: bool,
    session: Option<Session>,
}

impl Executor for MpiExecutor {
    fn call(&mut self, inputs: &[Values], call: &Call) -> Outcome<Run> {
        match self.call_session(inputs, call, self.is_timed) {
            // Unchecked ranks do not say what they wait for, so the call is made again with the checks.
            Err(failure) if self.is_timed && failure.verdict == Verdict::TimedOut => {
                let again = self.call_session(inputs, call, false).err();
                let busy = "a timed run passed its time limit, and then ended in time with the checks on; the machine is too busy to time MPI, so close other programs and grade again";
                Err(again.unwrap_or_else(|| Failure::machine(busy)))
            }
            outcome => outcome,
        }
    }

    fn stop(&mut self) {
        self.session = None;
    }

    fn duplicate(&self, _: Option<Target>) -> Box<dyn Executor> {
        Box::new(Self {
            program: self.program.clone(),
            problem: Arc::clone(&self.problem),
            session: None,
            ..*self
        })
    }

    /// It also launches only the ranks that a call needs.
    fn prefer_speed(&mut self) {
        self.stop();
        self.launched = 1;
        self.is_timed = true;
    }
}

impl MpiExecutor {
    pub fn new(program: Program, lab: &Lab, launcher: &'static Launcher) -> Self {
        let layouts =
            lab.manifest.cases.iter().filter_map(|case| RankLayout::read(&case.input.settings()).ok());
        let launched = layouts.map(|layout| layout.ranks).max().unwrap_or(1);
        Self {
            program,
            problem: Arc::clone(&lab.problem),
            launcher,
            launched,
            is_timed: false,
            session: None,
        }
    }

    fn call_session(&mut self, inputs: &[Values], call: &Call, is_timed: bool) -> Outcome<Run> {
        let lab = self.problem.distributed();
        let (Some(lab), Some(first)) = (lab, inputs.first()) else {
            return Err(Failure::machine("this lab cannot be run on ranks"));
        };
        let needed = RankLayout::of(first).ranks;
        let size = needed.max(self.launched);
        let mut session = match self.session.take().filter(|session| session.ranks.len() == size) {
            Some(session) => session,
            None => Session::start(self.launcher, &self.program, size)?,
        };
        let outcome = self.run_job(&mut session, lab, inputs, call, is_timed);
        let printed = shorten(&session.printed());
        match outcome {
            Ok(run) => {
                self.session = Some(session);
                Ok(Run { printed, ..run })
            }
            Err(failure) => Err(Box::new(Failure { printed, ..*failure })),
        }
    }

    fn run_job(
        &self,
        session: &mut Session,
        lab: &dyn Distributed,
        inputs: &[Values],
        call: &Call,
        is_timed: bool,
    ) -> Outcome<Run> {
        let signature = &self.program.signature;
        let RankLayout { ranks, repeats } = RankLayout::of(&inputs[0]);
        let precision = inputs[0].precision().unwrap_or(Precision::F64);
        let shares: Vec<Vec<_>> =
            (0..ranks).map(|rank| inputs.iter().map(|inputs| lab.share(inputs, rank)).collect()).collect();
        let of_ranks = session.ranks.par_iter_mut().zip(&shares);
        let jobs = of_ranks.map(|(rank, shares)| rank.arena.load_job(signature, precision, shares, call));
        let jobs = jobs.collect::<std::io::Result<Vec<_>>>().map_err(Failure::no_room)?;
        session.array_bytes = jobs.iter().map(CallBatch::array_bytes).max().unwrap_or(0);
        let command = |job: &CallBatch| RankCommand::Run {
            job: job.clone(),
            ranks: ranks as u32,
            repeats: repeats as u32,
            timed: is_timed,
        };
        let commands: Vec<_> = jobs.iter().map(command).collect();

        let cpu_before = session.cpu_time();
        let started = Instant::now();
        session.thaw();
        commands.iter().enumerate().for_each(|(rank, command)| session.command(rank, command));
        let finished =
            Monitor::new(session, &self.program, ranks, repeats as u32, call.time_limit).until_the_end()?;
        session.freeze();
        let elapsed = started.elapsed();
        let cpu_time = session.cpu_time().zip(cpu_before).map(|(after, before)| after.saturating_sub(before));

        let record = RankRecord { library: session.library.clone(), ..record(&finished, inputs.len()) };
        self.review(lab, &inputs[0], &finished, &record, session.array_bytes)?;
        let read = |index: usize| {
            let of_ranks = session.ranks.par_iter().zip(&jobs);
            let outputs =
                of_ranks.map(|(rank, job)| rank.arena.outputs(signature, precision, &job.calls[index]));
            outputs.collect::<Result<_, _>>().map(mpi::collect).map_err(|_| tampered())
        };
        let outputs = (0..inputs.len()).map(read).collect::<Outcome<_>>()?;
        Ok(Run {
            outputs,
            elapsed,
            cpu_time,
            printed: String::new(),
            trace: None,
            writes: Vec::new(),
            ranks: Some(record),
        })
    }

    /// The faults that fail a call even if its answer is right.
    fn review(
        &self,
        lab: &dyn Distributed,
        inputs: &Values,
        finished: &[Finished],
        record: &RankRecord,
        array_bytes: u64,
    ) -> Outcome<()> {
        let wrong = |diagnosis: Diagnosis, message: String| {
            Err(Failure::new(Verdict::Wrong, diagnosis, shorten(&message)))
        };
        if let Some(message) = mismatched_datatype(finished) {
            return wrong(Diagnosis::DatatypeMismatch, message);
        }
        let allowance = SETTLING_BYTES + SETTLING_BYTES_A_RANK * finished.len() as u64 + array_bytes;
        if let Some(memory) = record.memory.filter(|memory| memory.growth() > allowance) {
            let message = format!("a rank's memory grew by {} MB from call to call", memory.growth() >> 20);
            return wrong(Diagnosis::MemoryGrows, message);
        }
        // The baseline is the very thing that the policy forbid.
        let is_baseline = self.program.submission.origin == Origin::Shipped(BASELINE.to_owned());
        let violation = lab.violation(inputs, &record.traffic).filter(|_| !is_baseline);
        violation.map_or(Ok(()), |(diagnosis, message)| wrong(diagnosis.into(), message))
    }
}

fn record(finished: &[Finished], calls: usize) -> RankRecord {
    let slowest = |call: usize| finished.iter().filter_map(|rank| rank.nanoseconds.get(call)).max();
    let traffic = |Finished { summary, .. }: &Finished| Traffic {
        messages: summary.messages,
        sent_bytes: summary.sent_bytes,
        collective: summary.collective.clone(),
    };
    RankRecord {
        library: String::new(),
        time: Duration::from_nanos(
            (0..calls).filter_map(slowest).fold(0, |sum, &time| time.saturating_add(sum)),
        ),
        traffic: finished.iter().map(traffic).collect(),
        memory: finished.iter().filter_map(|rank| rank.memory).max_by_key(PeakMemory::growth),
    }
}

/// MPI checks no datatypes. One that a rank received from a peer that never sent it cannot have matched.
fn mismatched_datatype(finished: &[Finished]) -> Option<String> {
    let mut received = finished
        .iter()
        .enumerate()
        .flat_map(|(rank, own)| own.summary.received.iter().map(move |typed| (rank, typed)));
    received.find_map(|(rank, PeerDatatype { peer, datatype })| {
        let sent =
            finished.get(*peer as usize)?.summary.sent.iter().filter(|sent| sent.peer as usize == rank);
        // A derived datatype has no name, and may hold anything.
        let sent: Vec<&str> = sent.map(|sent| sent.datatype.as_deref()).collect::<Option<_>>()?;
        let datatype = datatype.as_deref()?;
        let is_mismatch = !sent.is_empty() && !sent.contains(&datatype);
        is_mismatch.then(|| {
            format!(
                "rank {rank} received {datatype} from rank {peer}, which sent it only {}",
                format::listed(&sent)
            )
        })
    })
}
