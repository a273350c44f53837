//! A solution that is built as a program for each precision.

use parlab_reference::mpi::Fact;
use parlab_reference::{Observation, Precision, Values};
use parlab_report::{Link, Verdict};

use crate::call::Call;
use crate::device::spec::Target;
use crate::executor::{Executor, Run, SetUp};
use crate::failure::{Failure, Outcome};
use crate::thread_times::ThreadTimes;

/// Passes each call to the program of its precision, and each question to the one that was called last.
pub struct ByPrecision {
    programs: Vec<(Precision, Box<dyn Executor>)>,
    last: usize,
}

impl ByPrecision {
    /// `programs` must not be empty.
    pub fn new(programs: Vec<(Precision, Box<dyn Executor>)>) -> Self {
        Self { programs, last: 0 }
    }

    fn turn_to(&mut self, inputs: Option<&Values>) -> Outcome<&mut dyn Executor> {
        if let Some(wanted) = inputs.and_then(Values::precision) {
            let lacking =
                || Failure::new(Verdict::Skipped, None, format!("this build has no program for {wanted}"));
            self.last =
                self.programs.iter().position(|(precision, _)| *precision == wanted).ok_or_else(lacking)?;
        }
        Ok(&mut *self.programs[self.last].1)
    }

    fn all(&mut self) -> impl Iterator<Item = &mut Box<dyn Executor>> {
        self.programs.iter_mut().map(|(_, program)| program)
    }

    fn last(&self) -> &dyn Executor {
        &*self.programs[self.last].1
    }
}

impl Executor for ByPrecision {
    fn call(&mut self, inputs: &[Values], call: &Call) -> Outcome<Run> {
        self.turn_to(inputs.first())?.call(inputs, call)
    }

    fn stop(&mut self) {
        self.all().for_each(|program| program.stop());
    }

    fn duplicate(&self, target: Option<Target>) -> Box<dyn Executor> {
        let programs =
            self.programs.iter().map(|(precision, program)| (*precision, program.duplicate(target.clone())));
        Box::new(Self::new(programs.collect()))
    }

    fn target(&self) -> Option<&Target> {
        self.last().target()
    }

    fn set_up(&self) -> SetUp {
        self.last().set_up()
    }

    fn thread_times(&self) -> Option<ThreadTimes> {
        self.last().thread_times()
    }

    fn prefer_speed(&mut self) {
        self.all().for_each(|program| program.prefer_speed());
    }

    fn prefer_loading_speed(&mut self) {
        self.all().for_each(|program| program.prefer_loading_speed());
    }

    fn examine(&mut self, failed: &Values, observed: &[Observation], call: &Call) -> Vec<Fact> {
        self.turn_to(Some(failed)).map(|program| program.examine(failed, observed, call)).unwrap_or_default()
    }

    fn measure_link(&mut self) -> Option<Link> {
        self.turn_to(None).ok()?.measure_link()
    }
}
