//! The answer key of a lab of one's own: its oracle, its mistakes, and the answers that its handout stores.

use std::any::Any;
use std::path::Path;

use parlab_reference::Observation;

use super::answers::{self, Answers};
use super::{BASELINE_FILE, Custom};
use crate::answer_key::AnswerKey;
use crate::build::Built;
use crate::context::Context;
use crate::course::{Assignment, Submission, Track};
use crate::error::{Error, Result};
use crate::judge::{self, THREADS};
use crate::report::{TrackReport, Verdict};
use crate::run::{Call, Runner};
use crate::terminal;

/// The seed of the answers in a handout.
const STORED_SEED: u64 = 1;
/// A handout stores what its mistakes give only for outputs up to this size.
const STORED_MISTAKE_BYTES: usize = 128 << 10;

pub struct Key<'a> {
    pub(super) assignment: &'a Assignment,
    pub(super) custom: &'a Custom,
}

impl<'a> Key<'a> {
    /// `None` for any other kind of lab.
    pub fn of(assignment: &'a Assignment) -> Option<Self> {
        Some(Self { assignment, custom: (&*assignment.lab as &dyn Any).downcast_ref()? })
    }
}

impl AnswerKey for Key<'_> {
    fn has_oracle(&self) -> bool {
        self.custom.has_baseline
    }

    fn only_seed(&self) -> Option<u64> {
        (!self.has_oracle()).then_some(STORED_SEED)
    }

    /// Those that stand for a diagnosis of the lab's own.
    fn teaching_mistakes(&self) -> Result<Vec<(String, Submission)>> {
        let teaching = |mistake: Submission| {
            let stated = mistake.stated_diagnosis(self.assignment, Track::Cpu)?.to_owned();
            self.assignment.manifest.diagnoses.contains_key(&stated).then_some((stated, mistake))
        };
        Ok(self.assignment.group("mistakes")?.into_iter().filter_map(teaching).collect())
    }

    fn prepare(&self, context: &Context) -> Result<()> {
        if !self.has_oracle() {
            return Ok(());
        }
        match context.builder.build_oracle(self.assignment)? {
            Built::Program { path, .. } => {
                self.custom.oracle.set_program(path);
                Ok(())
            }
            Built::Errors(errors) => {
                let rendered: Vec<_> = errors.iter().map(|error| error.rendered.as_str()).collect();
                let cause = format!(
                    "this is the oracle too, so it must build with `Real` as f64\n{}",
                    rendered.join("\n")
                );
                Err(Error::in_file(
                    &Path::new(&self.assignment.argument).join(BASELINE_FILE),
                    cause.trim_end(),
                ))
            }
        }
    }

    fn vouch(&self) -> Result<()> {
        match self.custom.oracle.failure.get() {
            Some(error) => Err(Error { message: format!("{}: {error}", self.assignment.name), ..*error }),
            None => Ok(()),
        }
    }

    fn refine(&self, context: &Context, observed: &[Observation], report: &mut TrackReport) -> Result<()> {
        if report.verdict == Verdict::Wrong
            && report.diagnosis.as_deref() == Some(judge::UNKNOWN)
            && let Some(name) = super::diagnose::diagnose(context, self, observed)?
        {
            report.causes = judge::cause(self.assignment, &name).into_iter().collect();
            report.diagnosis = Some(name);
        }
        Ok(())
    }

    /// The oracle's answers to the cases, and each teaching mistake's.
    fn for_handout(&self, context: &Context) -> Result<Option<Vec<u8>>> {
        let assignment = self.assignment;
        terminal::stage(&format!("{}: working out the answers to its cases", assignment.name));
        self.prepare(context)?;
        let (mut stored, mut mistakes) = (Answers::default(), Vec::new());
        for (diagnosis, mistake) in self.teaching_mistakes()? {
            let who = format!("{}/{diagnosis}", mistake.label());
            mistakes.push((who, Runner::require(context, assignment, &mistake, Track::Cpu)?));
        }
        for case in &assignment.manifest.cases {
            let is_wanted = |precision: &Option<_>| case.precision.is_none() || case.precision == *precision;
            for precision in assignment.precisions().into_iter().filter(is_wanted) {
                for round in 0..case.rounds {
                    let inputs = assignment.inputs(case, precision, STORED_SEED, round)?;
                    let expected = self.custom.expected(&inputs).unwrap_or_default();
                    self.vouch()?;
                    stored.add(answers::ORACLE, &inputs, &expected);
                    if expected.size_bytes() > STORED_MISTAKE_BYTES {
                        continue;
                    }
                    for (who, runner) in &mut mistakes {
                        let threads = THREADS[round % THREADS.len()];
                        let call = Call { threads, ..Call::within(runner.case_limit()) };
                        if let Ok(outputs) = runner.outputs(&inputs, &call) {
                            stored.add(who, &inputs, &outputs);
                        }
                    }
                }
            }
        }
        stored.write().map(Some)
    }
}
