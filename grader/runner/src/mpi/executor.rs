//! Calls a solution on several ranks.
//!
//! One launch serves every case: a case with fewer ranks gets a communicator of the first few.

use std::slice::from_ref;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parlab_api::wire::CallBatch;
use parlab_api::wire::ranks::{Partition, PeerDatatype, RankCommand, Schedule, Wildcard};
use parlab_base::error::Result;
use parlab_base::format;
use parlab_lab::{BASELINE, Definition, Lab, Origin};
use parlab_reference::mpi::{self, Distributed, Fact, Probed, RankLayout, Traffic};
use parlab_reference::{Access, Judgement, Observation, Precision, Values};
use parlab_report::{Diagnosis, NetworkLink, PeakMemory, Verdict};
use rayon::prelude::*;

use super::launcher::Launcher;
use super::links;
use super::monitor::{Finished, Monitor};
use super::orders::{self, Search, Tried};
use super::session::Session;
use super::spread::Hosts;
use crate::arena;
use crate::call::Call;
use crate::device::spec::Target;
use crate::executor::{Executor, RankRecord, Run};
use crate::failure::{Failure, Outcome, shorten, tampered};
use crate::program::Program;

/// What the allocator, and the library's buffers for each peer, may yet grow by in a solution that leaks nothing.
const SETTLING_BYTES: u64 = 16 << 20;
const SETTLING_BYTES_A_RANK: u64 = 4 << 20;

/// Says what it makes of the outputs for some inputs.
pub type Judge = dyn Fn(&Values, &Values) -> Result<Judgement> + Send + Sync;

pub struct MpiExecutor {
    program: Program,
    problem: Arc<Definition>,
    launcher: &'static Launcher,
    /// The fewest ranks to launch, so that a later case needs no launch of its own.
    launched: usize,
    /// Whether MPI's calls run unchecked, at full speed.
    is_timed: bool,
    judge: Arc<Judge>,
    /// Where the ranks are spread, if not all are on this machine.
    hosts: Option<Arc<Hosts>>,
    /// The launch on this machine, and that on the hosts.
    sessions: [Option<Session>; 2],
    /// Those of the latest job, even if it failed.
    wildcards: Vec<(usize, Wildcard)>,
}

/// How the ranks run a job.
enum Mode {
    /// MPI's calls run unchecked, at full speed.
    Timed,
    Checked,
    Scheduled(Schedule),
}

impl Executor for MpiExecutor {
    fn call(&mut self, inputs: &[Values], call: &Call) -> Outcome<Run> {
        if !self.is_timed {
            let outcome = self.call_session(inputs, call, Mode::Checked);
            return match inputs {
                [only] if !self.wildcards.is_empty() && orders::suits(only) => {
                    self.try_other_orders(only, call, &outcome).and(outcome)
                }
                _ => outcome,
            };
        }
        match self.call_session(inputs, call, Mode::Timed) {
            // Unchecked ranks do not say what they wait for, so the call is made again with the checks.
            Err(failure) if failure.verdict == Verdict::TimedOut => {
                let again = self.call_session(inputs, call, Mode::Checked).err();
                let busy = "a timed run passed its time limit, and then ended in time with the checks on; the machine is too busy to time MPI, so close other programs and grade again";
                Err(again.unwrap_or_else(|| Failure::machine(busy)))
            }
            outcome => outcome,
        }
    }

    fn stop(&mut self) {
        self.sessions = Default::default();
    }

    fn duplicate(&self, _: Option<Target>) -> Box<dyn Executor> {
        Box::new(Self {
            program: self.program.clone(),
            problem: Arc::clone(&self.problem),
            judge: Arc::clone(&self.judge),
            hosts: self.hosts.clone(),
            sessions: Default::default(),
            wildcards: Vec::new(),
            ..*self
        })
    }

    /// It also launches only the ranks that a call needs.
    fn prefer_speed(&mut self) {
        self.stop();
        self.launched = 1;
        self.is_timed = true;
    }

    fn host_names(&self) -> &[String] {
        self.hosts.as_ref().map_or(&[], |hosts| &hosts.names)
    }

    fn cores_of_a_host(&self) -> Result<usize> {
        self.hosts.as_ref().map_or(Ok(parlab_base::os::cores()), |hosts| hosts.cores_each())
    }

    fn measure_network(&mut self) -> Outcome<Vec<NetworkLink>> {
        self.stop();
        self.hosts
            .as_deref()
            .map_or(Ok(Vec::new()), |hosts| links::measure(self.launcher, hosts, &self.program))
    }

    fn examine(&mut self, failed: &Values, observed: &[Observation], call: &Call) -> Vec<Fact> {
        let problem = Arc::clone(&self.problem);
        let mut is_sound = true;
        let mut probe = |inputs: &Values| match self.call_session(from_ref(inputs), call, Mode::Checked) {
            Ok(mut run) => {
                let outputs = run.outputs.pop().unwrap_or_default();
                let passed = (self.judge)(inputs, &outputs).is_ok_and(|judgement| judgement.passed());
                Ok(Probed {
                    outputs,
                    passed,
                    traffic: run.ranks.map(|ranks| ranks.traffic).unwrap_or_default(),
                })
            }
            Err(failure) => {
                is_sound &= failure.verdict.is_judged();
                let diagnosis = failure.diagnosis.unwrap_or(Diagnosis::Unknown);
                Err(Fact::shown(
                    diagnosis.name(),
                    format!("with {}, {}", problem.describe(inputs), failure.message),
                ))
            }
        };
        let facts = problem.distributed().map(|lab| lab.examine(failed, observed, &mut probe));
        facts.filter(|_| is_sound).unwrap_or_default()
    }
}

impl MpiExecutor {
    pub fn new(
        program: Program,
        lab: &Lab,
        launcher: &'static Launcher,
        hosts: Option<Arc<Hosts>>,
        judge: Arc<Judge>,
    ) -> Self {
        let layouts =
            lab.manifest.cases.iter().filter_map(|case| RankLayout::read(&case.input.settings()).ok());
        let launched = layouts.map(|layout| layout.ranks).max().unwrap_or(1);
        Self {
            program,
            problem: Arc::clone(&lab.problem),
            launcher,
            launched,
            is_timed: false,
            judge,
            hosts,
            sessions: Default::default(),
            wildcards: Vec::new(),
        }
    }

    /// What is wrong with `outputs`, in words. If the lab cannot judge them, that shows when the case is judged.
    fn fault(&self, inputs: &Values, outputs: &Values) -> Option<String> {
        let judgement = (self.judge)(inputs, outputs).ok()?;
        let worst = judgement
            .worst
            .as_ref()
            .map(|worst| format!("{} is {}, and not {}", worst.place, worst.got, worst.expected));
        let words = judgement.objection.clone().map(|objection| objection.message).or(worst);
        (!judgement.passed()).then(|| words.unwrap_or_else(|| "the answer is wrong".to_owned()))
    }

    /// What came of the latest job, whose calls were on `inputs`.
    fn tried(&self, inputs: &[Values], outcome: &Outcome<Run>) -> Outcome<Tried> {
        let fault = match outcome {
            Err(failure) if !failure.verdict.is_judged() => return Err(failure.clone()),
            Err(failure) => Some(failure.message.clone()),
            Ok(run) => {
                let mut answers = inputs.iter().zip(&run.outputs);
                answers.find_map(|(inputs, outputs)| self.fault(inputs, outputs))
            }
        };
        Ok(Tried { fault, wildcards: self.wildcards.clone() })
    }

    /// Fails if the order of messages decides what comes of `inputs`. The latest job had that input and `outcome`.
    fn try_other_orders(&mut self, inputs: &Values, call: &Call, outcome: &Outcome<Run>) -> Outcome<()> {
        let problem = Arc::clone(&self.problem);
        let Some(lab) = problem.distributed() else { return Ok(()) };
        let unscheduled = self.tried(from_ref(inputs), outcome)?;
        let attempt = &mut |inputs: &[Values], schedule| {
            let outcome = self.call_session(inputs, call, Mode::Scheduled(schedule));
            self.tried(inputs, &outcome)
        };
        Search { problem: &**problem, lab, attempt, time_limit: call.time_limit }.run(inputs, unscheduled)
    }

    fn call_session(&mut self, inputs: &[Values], call: &Call, mode: Mode) -> Outcome<Run> {
        self.wildcards.clear();
        let lab = self.problem.distributed();
        let (Some(lab), Some(first)) = (lab, inputs.first()) else {
            return Err(Failure::machine("this lab cannot be run on ranks"));
        };
        let needed = RankLayout::of(first).ranks;
        let size = needed.max(self.launched);
        // Ranks keep to a schedule through memory that they share.
        let hosts = self.hosts.as_deref().filter(|_| !matches!(mode, Mode::Scheduled(_)));
        let place = usize::from(hosts.is_some());
        let mut session = match self.sessions[place].take().filter(|session| session.ranks.len() == size) {
            Some(session) => session,
            None => Session::start(self.launcher, hosts, &self.program, size)?,
        };
        let outcome = self.run_job(&mut session, lab, inputs, call, &mode);
        // Ranks that have lost a peer hang or die as if by a fault of their own.
        let outcome = outcome.map_err(|failure| session.launch.check_links().err().unwrap_or(failure));
        self.wildcards = std::mem::take(&mut session.wildcards);
        let printed = shorten(&session.printed());
        match outcome {
            Ok(run) => {
                self.sessions[place] = Some(session);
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
        mode: &Mode,
    ) -> Outcome<Run> {
        let signature = &self.program.signature;
        let RankLayout { ranks, repeats } = RankLayout::of(&inputs[0]);
        let precision = inputs[0].precision().unwrap_or(Precision::F64);
        let shares: Vec<Vec<_>> =
            (0..ranks).map(|rank| inputs.iter().map(|inputs| lab.share(inputs, rank)).collect()).collect();
        let of_ranks = session.ranks.par_iter_mut().zip(&shares);
        let jobs = of_ranks.map(|(rank, shares)| rank.arena.load_job(signature, precision, shares, call));
        let jobs = jobs.collect::<std::io::Result<Vec<_>>>().map_err(Failure::no_room)?;
        session.allow(jobs.iter().map(CallBatch::array_bytes).max().unwrap_or(0));
        for (rank, job) in jobs.iter().enumerate() {
            session.send_arrays(rank, &arena::stretches(signature, job, |_| true))?;
        }
        let schedule = if let Mode::Scheduled(schedule) = mode { Some(schedule) } else { None };
        schedule.iter().try_for_each(|_| session.launch.clear_board())?;
        let command = |job: &CallBatch| RankCommand::Run {
            job: job.clone(),
            ranks: ranks as u32,
            repeats: repeats as u32,
            timed: matches!(mode, Mode::Timed),
            schedule: schedule.cloned(),
        };
        let commands: Vec<_> = jobs.iter().map(command).collect();

        let cpu_before = session.launch.cpu_time();
        let started = Instant::now();
        session.launch.set_frozen(false);
        commands.iter().enumerate().for_each(|(rank, command)| session.command(rank, command));
        let finished =
            Monitor::new(session, &self.program, ranks, repeats as u32, call.time_limit).until_the_end()?;
        session.launch.set_frozen(true);
        let elapsed = started.elapsed();
        let cpu_time =
            session.launch.cpu_time().zip(cpu_before).map(|(after, before)| after.saturating_sub(before));

        let record = RankRecord { library: session.library.clone(), ..record(&finished, inputs.len()) };
        for (rank, job) in jobs.iter().enumerate() {
            session.fetch_arrays(rank, &arena::stretches(signature, job, |access| access != Access::In))?;
        }
        let read = |index: usize| {
            let of_ranks = session.ranks.par_iter().zip(&jobs);
            let outputs =
                of_ranks.map(|(rank, job)| rank.arena.outputs(signature, precision, &job.calls[index]));
            outputs
                .collect::<Result<_, _>>()
                .map(|outputs| lab.gather(&inputs[index], outputs))
                .map_err(|_| tampered())
        };
        let outputs: Vec<Values> = (0..inputs.len()).map(read).collect::<Outcome<_>>()?;
        self.review(lab, (&inputs[0], &outputs[0]), &finished, &record, session.array_bytes)?;
        Ok(Run { outputs, elapsed, cpu_time, ranks: Some(record), ..Run::default() })
    }

    /// The faults that fail a call even if its answer is right.
    fn review(
        &self,
        lab: &dyn Distributed,
        (inputs, outputs): (&Values, &Values),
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
        // The baseline is the very thing that the rules forbid.
        let is_baseline = self.program.submission.origin == Origin::Shipped(BASELINE.to_owned());
        let violation = lab.violation(inputs, outputs, &record.traffic).filter(|_| !is_baseline);
        violation.map_or(Ok(()), |(diagnosis, message)| wrong(diagnosis.into(), message))
    }
}

fn partition(Partition { call, counts, starts }: &Partition) -> mpi::Partition {
    let signed = |numbers: &[u32]| numbers.iter().map(|number| number.cast_signed().into()).collect();
    mpi::Partition { call: call.clone(), counts: signed(counts), starts: signed(starts) }
}

fn record(finished: &[Finished], calls: usize) -> RankRecord {
    let slowest = |call: usize| finished.iter().filter_map(|rank| rank.nanoseconds.get(call)).max();
    let traffic = |Finished { summary, .. }: &Finished| Traffic {
        messages: summary.messages,
        sent_bytes: summary.sent_bytes,
        collective: summary.collective.clone(),
        partitions: summary.partitions.iter().map(partition).collect(),
    };
    RankRecord {
        library: String::new(),
        time: Duration::from_nanos(
            (0..calls).filter_map(slowest).fold(0, |sum, &time| time.saturating_add(sum)),
        ),
        traffic: finished.iter().map(traffic).collect(),
        own_times: finished.iter().map(|rank| Duration::from_nanos(rank.summary.own_nanoseconds)).collect(),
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
