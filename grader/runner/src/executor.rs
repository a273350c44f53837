//! What the rest of the grader knows of a running solution.

use std::time::Duration;

use parlab_api::wire;
use parlab_base::error::Result;
use parlab_cuda::Trace;
use parlab_reference::mpi::{Fact, Traffic};
use parlab_reference::{Observation, Values};
use parlab_report::{CompilerMessage, Link, NetworkLink, PeakMemory};

use crate::call::Call;
use crate::device::spec::Target;
use crate::failure::Outcome;
use crate::thread_times::ThreadTimes;

/// Calls that came to their end.
#[derive(Debug, Default)]
pub struct Run {
    /// One for each input.
    pub outputs: Vec<Values>,
    /// From "go" until the solution and every stream of the device had stopped.
    pub elapsed: Duration,
    /// The processor time of the solution's threads.
    pub cpu_time: Option<Duration>,
    pub printed: String,
    pub trace: Option<Trace>,
    /// Which thread wrote what, if the call's tunables asked.
    pub writes: Vec<wire::PageWrite>,
    pub ranks: Option<RankRecord>,
    /// How its threads shared the work, if the call's tunables asked.
    pub effort: Option<wire::Effort>,
}

/// What a device took to get ready.
#[derive(Debug, Clone, Copy, Default)]
pub struct SetUp {
    pub start: Duration,
    pub compile: Duration,
    /// The longest that a call spent on locking pages, which stay locked for later calls.
    pub pin: Duration,
}

/// What the ranks said of a run.
#[derive(Debug, Clone)]
pub struct RankRecord {
    pub library: String,
    /// By the ranks' own clocks: the slowest rank's time for each call, added up.
    pub time: Duration,
    pub traffic: Vec<Traffic>,
    /// Each rank's processor time outside MPI, if the call's tunables asked.
    pub own_times: Vec<Duration>,
    /// Of the rank whose memory grew most, where the call was repeated.
    pub memory: Option<PeakMemory>,
}

/// Calls one built program. Its processes start on first need, and again after a failure.
pub trait Executor: Send + Sync {
    /// Calls the program on each of `inputs` in turn, under one clock.
    fn call(&mut self, inputs: &[Values], call: &Call) -> Outcome<Run>;

    /// Ends the processes, so that the next call starts afresh.
    fn stop(&mut self);

    /// The same program in processes of its own, with its kernels on `target`.
    fn duplicate(&self, target: Option<Target>) -> Box<dyn Executor>;

    /// Where its kernels run, if it has any.
    fn target(&self) -> Option<&Target> {
        None
    }

    /// What the kernels' compiler has warned of so far.
    fn warnings(&self) -> &[CompilerMessage] {
        &[]
    }

    /// What its device has taken to get ready so far.
    fn set_up(&self) -> SetUp {
        SetUp::default()
    }

    /// The processor time that its threads have used since its process started, if the system shows that.
    fn thread_times(&self) -> Option<ThreadTimes> {
        None
    }

    /// From now on, leaves out the checks that would slow a call down.
    fn prefer_speed(&mut self) {}

    /// From now on, spends the grader's memory to pass large inputs quickly.
    fn prefer_loading_speed(&mut self) {}

    /// What probing inputs show of a failure on ranks. `observed` is every case that gave an answer.
    fn examine(&mut self, _failed: &Values, _observed: &[Observation], _: &Call) -> Vec<Fact> {
        Vec::new()
    }

    /// The hosts that its ranks are spread over, if they are.
    fn host_names(&self) -> &[String] {
        &[]
    }

    /// The cores that are used on each of those.
    fn cores_of_a_host(&self) -> Result<usize> {
        Ok(parlab_base::os::cores())
    }

    /// How fast messages go between them, and within one.
    fn measure_network(&mut self) -> Outcome<Vec<NetworkLink>> {
        Ok(Vec::new())
    }

    /// How fast the card of the last call copies to and from pinned memory.
    fn measure_link(&mut self) -> Option<Link> {
        None
    }
}
