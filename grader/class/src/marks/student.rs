//! One student's mark, step by step, with what people have decided.

use std::collections::BTreeMap;

use parlab_base::format::{self, hundredths};
use parlab_lab::Track;

use super::attempts::{AttemptScorer, Counted};
use super::tracks::ScoredWork;
use super::types::{PartMarks, Standing, Step, StudentMarks, Total, TrackMarks};
use crate::course_file::Course;
use crate::decisions::{self, Action, Decision};
use crate::download_format::DownloadFormat;
use crate::evidence::{Basis, Hold, Mark};
use crate::student::Student;

/// What is the same for every student.
pub struct Scheme<'a> {
    pub scored: &'a ScoredWork,
    pub course: &'a Course,
    /// The points of the tracks and of the parts that a person marks.
    pub possible: f64,
    pub out_of: f64,
}

/// What a student's decisions come to. Marks are shares of their total.
#[derive(Default)]
struct Decided<'a> {
    shares: BTreeMap<Option<Track>, (f64, &'a Decision)>,
    adjustment: f64,
    is_on_time: bool,
    is_excused: bool,
    attempts: BTreeMap<Option<Track>, usize>,
    last_choice: Option<&'a Decision>,
    comments: Vec<String>,
}

impl<'a> Decided<'a> {
    fn new(student: &Student, decisions: &'a [Decision]) -> Self {
        let mut decided = Self::default();
        let share = |points: f64, out_of: f64| if out_of > 0.0 { points / out_of } else { 0.0 };
        for decision in decisions.iter().filter(|decision| decision.undone.is_none()) {
            match &decision.action {
                &Action::Mark { points, out_of, track } => {
                    decided.shares.insert(track, (share(points, out_of), decision));
                    if track.is_none() {
                        (decided.adjustment, decided.is_excused) = (0.0, false);
                    }
                }
                &Action::Adjust { points, out_of } => decided.adjustment += share(points, out_of),
                Action::OnTime => decided.is_on_time = true,
                Action::Excuse => decided.is_excused = true,
                Action::Attempt { key, track, .. } => {
                    if let Some(place) = student.attempts.iter().position(|attempt| attempt.key == *key) {
                        decided.attempts.retain(|_, _| track.is_some());
                        decided.attempts.insert(*track, place);
                        decided.last_choice = Some(decision);
                    }
                }
                Action::Comment { text } => decided.comments.push(text.clone()),
            }
        }
        decided
    }
}

/// A hold, if work has come in since `decision` that earns, or may earn, more than it gives.
fn overtaken(
    decision: &Decision,
    student: &Student,
    given: Option<f64>,
    earned: Option<f64>,
) -> Option<Hold> {
    let has_new_work = student.attempts.last().map(|last| &last.key) != decision.last_attempt.as_ref();
    (has_new_work && earned.zip(given).is_some_and(|(earned, given)| earned > given + 0.005)).then(|| {
        Hold::for_person(format!(
            "Work that earns more has come in since decision {} ({}). Undo that with `parlab class set --undo`, or make it again.",
            decision.number, decision.action
        ))
    })
}

impl Scheme<'_> {
    fn scale(&self) -> f64 {
        if self.possible > 0.0 { self.out_of / self.possible } else { 0.0 }
    }

    /// It lacks the pseudonym and the paths of the pages. `ids` are those that the course file may know the student by.
    pub fn mark(
        &self,
        student: &Student,
        ids: &[&str],
        parts: Vec<PartMarks>,
        decisions: Vec<Decision>,
    ) -> StudentMarks {
        let decided = Decided::new(student, &decisions);
        let scorer = AttemptScorer {
            student,
            ids,
            scored: self.scored,
            course: self.course,
            scale: self.scale(),
            is_on_time: decided.is_on_time,
        };
        let Counted { mut tracks, lateness, used, mut holds, attempts } = scorer.count(&decided.attempts);
        holds.extend(student.holds.iter().cloned());
        if let Some((choice, last)) = decided.last_choice.zip(attempts.last()) {
            let chosen = Mark::sum(tracks.iter().map(TrackMarks::basis))
                .map(|points| points * self.scale() * (1.0 - lateness.penalty_percent / 100.0));
            holds.extend(overtaken(choice, student, chosen.value(), last.mark.value()));
        }
        for row in &mut tracks {
            if let Some(&(share, decision)) = decided.shares.get(&Some(row.track)) {
                let points = hundredths(share * row.score.possible);
                holds.extend(overtaken(decision, student, Some(points), row.points()));
                row.standing = Standing::Decided(points);
            }
        }
        let sum = Mark::sum(tracks.iter().map(TrackMarks::basis).chain(parts.iter().map(PartMarks::basis)));
        let mut total = Total {
            before_lateness: sum.value().map(|points| points * self.scale()),
            adjustment: 0.0,
            out_of: self.out_of,
            is_late_on_canvas: used
                .iter()
                .any(|attempt| attempt.marked_late && attempt.owner.platform == DownloadFormat::Canvas),
        };
        let mut steps = self.sums(&tracks, &parts, &sum);
        let mut mark =
            sum.held_by(holds).map(|_| total.with_penalty(lateness.penalty_percent).unwrap_or_default());
        let step = |step: String, mark: &Mark| Step { step, points: mark.value(), out_of: self.out_of };
        match lateness.description() {
            Some(late) => steps.push(step(late, &mark)),
            None if decided.is_on_time => steps.push(step("lateness waived".to_owned(), &mark)),
            None => {}
        }
        if let Some(&(share, decision)) = decided.shares.get(&None) {
            let hold = overtaken(decision, student, Some(share * self.out_of), mark.value());
            mark = Mark::sum([Basis::Given(share * self.out_of)]).held_by(hold);
            total.before_lateness = None;
            steps.push(step("set by the course's staff".to_owned(), &mark));
        }
        total.adjustment = decided.adjustment * self.out_of;
        if hundredths(total.adjustment) != 0.0 {
            mark = mark.map(|points| (points + total.adjustment).clamp(0.0, self.out_of));
            steps.push(step(
                format!("adjusted by {} by the course's staff", decisions::signed(total.adjustment)),
                &mark,
            ));
        }
        if decided.is_excused {
            (mark, steps) = (Mark::excused(), Vec::new());
        }
        let mut notes: Vec<_> = used.iter().flat_map(|attempt| attempt.notes.iter().cloned()).collect();
        notes.dedup();
        let comments = decided.comments;
        let (pseudonym, feedback, review) = Default::default();
        StudentMarks {
            student: student.clone(),
            pseudonym,
            lateness,
            mark,
            steps,
            tracks,
            parts,
            attempts,
            decisions,
            comments,
            notes,
            feedback,
            review,
            total,
        }
    }

    /// The steps up to the scaled total.
    fn sums(&self, tracks: &[TrackMarks], parts: &[PartMarks], sum: &Mark) -> Vec<Step> {
        let of_track = |row: &TrackMarks| {
            let how = if matches!(row.standing, Standing::Decided(_)) {
                "set by the course's staff"
            } else {
                row.verdict.words()
            };
            Step {
                step: format!("{} track: {how}", row.track),
                points: row.points(),
                out_of: row.score.possible,
            }
        };
        let of_part = |part: &PartMarks| Step {
            step: part.name.clone(),
            points: part.earned.clone().ok(),
            out_of: part.possible,
        };
        let mut steps: Vec<_> = tracks.iter().map(of_track).chain(parts.iter().map(of_part)).collect();
        if steps.len() > 1 {
            steps.push(Step {
                step: "together".to_owned(),
                points: sum.value(),
                out_of: hundredths(self.possible),
            });
        }
        if hundredths(self.possible) != self.out_of {
            let points = sum.clone().map(|points| points * self.scale()).value();
            steps.push(Step {
                step: format!("scaled to {}", format::points(self.out_of)),
                points,
                out_of: self.out_of,
            });
        }
        steps
    }
}
