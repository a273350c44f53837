//! An executor with no process and no clock, for the tests of what lies above it.

use std::sync::Arc;
use std::time::Duration;

use parlab_reference::Values;

use crate::call::Call;
use crate::device::spec::Target;
use crate::executor::{Executor, Run};
use crate::failure::Outcome;

type Behaviour = dyn Fn(&Values, &Call, usize) -> Outcome<(Values, Duration)> + Send + Sync;

/// Answers each call from a function.
#[derive(Clone)]
pub struct FakeExecutor {
    behaviour: Arc<Behaviour>,
    /// Since the pretended process started.
    calls: usize,
}

impl FakeExecutor {
    /// `behaviour` gets the inputs, the call, and the number of earlier calls of the same process. It returns the
    /// outputs and the time that they took.
    pub fn new(
        behaviour: impl Fn(&Values, &Call, usize) -> Outcome<(Values, Duration)> + Send + Sync + 'static,
    ) -> Self {
        Self { behaviour: Arc::new(behaviour), calls: 0 }
    }
}

impl Executor for FakeExecutor {
    fn call(&mut self, inputs: &[Values], call: &Call) -> Outcome<Run> {
        let mut run = Run::default();
        for inputs in inputs {
            let (outputs, took) = (self.behaviour)(inputs, call, self.calls).inspect_err(|_| self.stop())?;
            self.calls += 1;
            run.outputs.push(outputs);
            run.elapsed += took;
        }
        Ok(run)
    }

    fn stop(&mut self) {
        self.calls = 0;
    }

    fn duplicate(&self, _: Option<Target>) -> Box<dyn Executor> {
        Box::new(Self { calls: 0, ..self.clone() })
    }
}
