//! What the stages returned for one track, and the one place where its report is put together.

use std::collections::BTreeMap;

use parlab_lab::{Language, Track};
use parlab_report::estimate::LadderEstimate;
use parlab_report::{Build, Sharing, Timing, TrackReport, Verdict};

use super::counters::Counted;
use super::second_build;
use crate::advice;
use crate::judge::{Checked, Conclusion};
use crate::sharing::SharingOutcome;
use crate::timing::TimingOutcome;

#[derive(Debug, Clone)]
pub struct Stages {
    /// Of the last stage that could fail the work.
    pub(super) conclusion: Conclusion,
    /// The build that was judged.
    pub(super) build: Build,
    pub(super) checked: Checked,
    pub(super) counted: Counted,
    pub(super) sharing: Option<Sharing>,
    pub(super) timing: Option<Timing>,
    pub(super) estimate: Option<LadderEstimate>,
    /// The UUID of the card that it ran on.
    pub(super) card: Option<String>,
    /// On the timing and on the cards.
    pub(super) notes: Vec<String>,
}

impl Stages {
    /// For work that was never run.
    pub(super) fn stopped(conclusion: Conclusion) -> Self {
        Self {
            conclusion,
            build: Build::Usual,
            checked: Checked::default(),
            counted: Counted::default(),
            sharing: None,
            timing: None,
            estimate: None,
            card: None,
            notes: Vec::new(),
        }
    }

    pub(super) fn verdict(&self) -> Verdict {
        self.conclusion.verdict
    }

    pub(super) fn shared(mut self, outcome: SharingOutcome) -> Self {
        match outcome {
            SharingOutcome::Measured(sharing) => self.sharing = Some(sharing),
            SharingOutcome::Failed(conclusion) => self.conclusion = *conclusion,
            SharingOutcome::Abandoned(note) => self.notes.push(note),
        }
        self
    }

    pub(super) fn timed(mut self, outcome: TimingOutcome) -> Self {
        match outcome {
            TimingOutcome::Measured(timing, timeline) => {
                self.timing = Some(*timing);
                self.counted.timeline = timeline.or(self.counted.timeline);
            }
            TimingOutcome::Failed(conclusion) => self.conclusion = *conclusion,
            TimingOutcome::Abandoned(note) => self.notes.push(note),
        }
        self
    }

    /// Work that has no estimate fails nothing.
    pub(super) fn estimated(mut self, estimate: parlab_base::error::Result<LadderEstimate>) -> Self {
        match estimate {
            Ok(estimate) => self.estimate = Some(estimate),
            Err(why) => self
                .notes
                .push(format!("There is no estimate of its time: {}.", why.message.trim_end_matches('.'))),
        }
        self
    }

    /// It has no score yet.
    pub(super) fn into_report(
        self,
        track: Track,
        language: Language,
        sources: BTreeMap<String, String>,
    ) -> TrackReport {
        let Self { conclusion, build, checked, counted, sharing, timing, estimate, card, mut notes } = self;
        let build = Some(build).filter(|&build| build != Build::Usual);
        notes.extend(build.map(second_build::note));
        TrackReport {
            track,
            language,
            verdict: conclusion.verdict,
            diagnosis: conclusion.diagnosis,
            message: conclusion.message,
            causes: conclusion.causes,
            reproduce: conclusion.reproduce,
            device: checked.device,
            card,
            simulated: checked.simulated,
            build,
            sources,
            errors: conclusion.errors,
            warnings: checked.warnings,
            findings: conclusion.findings,
            cautions: checked.cautions,
            cases: checked.cases,
            simulator_cases: checked.simulator_cases,
            figures: conclusion.figures,
            notes: checked.notes.into_iter().chain(counted.note).chain(notes).collect(),
            advice: checked
                .advice
                .into_iter()
                .chain(timing.iter().flat_map(advice::from_timing))
                .map(|advice| advice::in_language(advice, language))
                .collect(),
            counters: counted.report,
            sharing,
            credit: None,
            summary: timing.as_ref().and_then(Timing::summary),
            timing,
            estimate,
            timeline: counted.timeline,
            score: None,
        }
    }
}

/// The report of work that has `passed` its cases, with `outcome` of `build` in place of any earlier times, and no
/// score.
pub fn with_new_times(mut passed: TrackReport, outcome: TimingOutcome, build: Build) -> TrackReport {
    passed.notes.retain(|note| Some(note) != passed.build.map(second_build::note).as_ref());
    let outdated: Vec<_> =
        passed.timing.iter().flat_map(advice::from_timing).map(|advice| advice.id).collect();
    let checked = Checked {
        device: passed.device,
        simulated: passed.simulated,
        cases: passed.cases,
        simulator_cases: passed.simulator_cases,
        warnings: passed.warnings,
        cautions: passed.cautions,
        advice: passed.advice.into_iter().filter(|advice| !outdated.contains(&advice.id)).collect(),
        notes: passed.notes,
    };
    let counted = Counted { report: passed.counters, timeline: passed.timeline, note: None };
    let stages = Stages {
        build,
        checked,
        counted,
        sharing: passed.sharing,
        card: passed.card,
        ..Stages::stopped(Conclusion::passed())
    };
    stages.timed(outcome).into_report(passed.track, passed.language, passed.sources)
}
