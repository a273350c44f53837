//! Scores each of a student's attempts, and chooses the one that counts.

use std::collections::BTreeMap;

use parlab_lab::Track;

use super::tracks::ScoredWork;
use super::types::{AttemptMarks, Standing, TrackMarks};
use crate::attempt::Attempt;
use crate::course_file::{CountedAttempt, Course};
use crate::evidence::{Hold, Mark, WaitsFor};
use crate::lateness::{self, Lateness, Receipt};
use crate::student::Student;

pub struct AttemptScorer<'a> {
    pub student: &'a Student,
    /// Each id under which the course file may make an exception for them.
    pub ids: &'a [&'a str],
    pub scored: &'a ScoredWork,
    pub course: &'a Course,
    /// What turns the rubric's points into the mark's.
    pub scale: f64,
    pub is_on_time: bool,
}

/// The work that counts.
pub struct Counted<'a> {
    pub tracks: Vec<TrackMarks>,
    pub lateness: Lateness,
    /// Those that the tracks come from.
    pub used: Vec<&'a Attempt>,
    pub holds: Vec<Hold>,
    pub attempts: Vec<AttemptMarks>,
}

impl<'a> AttemptScorer<'a> {
    /// `chosen` has the place of each attempt that a person chose: for one track, or under `None` for all.
    pub fn count(&self, chosen: &BTreeMap<Option<Track>, usize>) -> Counted<'a> {
        let mut attempts: Vec<_> = (0..self.student.attempts.len()).map(|place| self.score(place)).collect();
        let Some(last) = attempts.len().checked_sub(1) else {
            let tracks = self
                .scored
                .tracks()
                .map(|track| self.scored.without_attempt(track, self.student.absence.as_ref()))
                .collect();
            return Counted {
                tracks,
                lateness: Lateness::default(),
                used: Vec::new(),
                holds: Vec::new(),
                attempts,
            };
        };
        let (by_rule, mut holds) = match self.course.attempt {
            CountedAttempt::Last => (last, self.rivals_of_last(&attempts)),
            CountedAttempt::Best => self.best(&attempts),
        };
        let decided = |track| chosen.get(&Some(track)).or(chosen.get(&None)).copied();
        if self.scored.tracks().all(|track| decided(track).is_some()) {
            holds.clear();
        }
        let places: Vec<_> =
            self.scored.tracks().map(|track| self.source(decided(track).unwrap_or(by_rule), track)).collect();
        let mut tracks = Vec::new();
        for (column, (track, &place)) in self.scored.tracks().zip(&places).enumerate() {
            let mut row =
                self.scored.of_attempt(track, &self.student.attempts[place], decided(track).is_some());
            if let Some(hold) = self.elsewhere(&row, column, &attempts).filter(|_| decided(track).is_none()) {
                row.standing = Standing::Held(hold);
            }
            if let (Standing::Held(hold), 1..) = (&mut row.standing, last)
                && hold.waits_for == WaitsFor::Person
                && !hold.reason.contains("--attempt")
            {
                hold.reason += " Or count another attempt, with `--attempt`.";
            }
            tracks.push(row);
        }
        let (lateness, unknown) = self.lateness(&places);
        holds.extend(unknown);
        let mut best = 0.0;
        for (place, attempt) in attempts.iter_mut().enumerate() {
            attempt.counts = places.contains(&place);
            attempt.lowered = attempt.mark.value().is_some_and(|mark| mark < best);
            best = attempt.mark.value().unwrap_or(0.0).max(best);
        }
        let used = attempts
            .iter()
            .zip(&self.student.attempts)
            .filter(|(marks, _)| marks.counts)
            .map(|(_, attempt)| attempt)
            .collect();
        Counted { tracks, lateness, used, holds, attempts }
    }

    /// The attempt that `track` comes from, as of the one at `place`. A download for another track leaves it as it was.
    fn source(&self, place: usize, track: Track) -> usize {
        let speaks_of_it = |&place: &usize| {
            let attempt = &self.student.attempts[place];
            attempt.only_for.is_none_or(|only| only == track)
                || attempt.work.get(&track).is_some_and(|work| work.is_begun())
        };
        (0..=place).rfind(speaks_of_it).unwrap_or(place)
    }

    fn score(&self, place: usize) -> AttemptMarks {
        let places: Vec<_> = self.scored.tracks().map(|track| self.source(place, track)).collect();
        let row = |(track, &place): (Track, &usize)| {
            self.scored.of_attempt(track, &self.student.attempts[place], false)
        };
        let tracks: Vec<_> = self.scored.tracks().zip(&places).map(row).collect();
        let (lateness, unknown) = self.lateness(&places);
        let mark = Mark::sum(tracks.iter().map(TrackMarks::basis)).held_by(unknown);
        AttemptMarks {
            number: place + 1,
            submitted: self.student.attempts[place].submitted.clone(),
            mark: mark.map(|points| points * self.scale * (1.0 - lateness.penalty_percent / 100.0)),
            lateness,
            counts: false,
            lowered: false,
            tracks,
        }
    }

    /// That of the latest of the attempts at `places`, and a hold if it costs something and is not known.
    fn lateness(&self, places: &[usize]) -> (Lateness, Option<Hold>) {
        let Some(attempt) =
            places.iter().max().map(|&place| &self.student.attempts[place]).filter(|_| !self.is_on_time)
        else {
            return (Lateness::default(), None);
        };
        let of = |attempt: &Attempt| {
            let extension =
                self.course.due.zip(self.student.extension).map(|(due, own)| own.in_zone_of(due.0));
            let receipt = Receipt {
                ids: self.ids,
                submitted: attempt.submitted.as_deref(),
                marked_late: attempt.marked_late,
                extension,
            };
            lateness::of_receipt(&receipt, self.course)
        };
        let is_waived = self.course.exception(self.ids).on_time;
        let could_cost = self.course.charges_for_lateness() && !is_waived;
        // Work that came before punctual work was punctual.
        let is_before_punctual =
            self.student.attempts.last().is_some_and(|last| last.submitted.is_some() && !of(last).late);
        let unknown =
            self.student.unknown_times.get(&attempt.key).filter(|_| could_cost && !is_before_punctual);
        (of(attempt), unknown.map(Hold::for_person))
    }

    /// A hold for each attempt that may be the last after all, and would earn another mark.
    fn rivals_of_last(&self, scored: &[AttemptMarks]) -> Vec<Hold> {
        let mut all = self.student.attempts.iter().zip(scored);
        let Some((last, last_marks)) = all.next_back() else { return Vec::new() };
        let rivals = all.filter(|(attempt, marks)| {
            attempt.may_be_newer_than(last) && marks.mark.value() != last_marks.mark.value()
        });
        let hold = |(_, marks): (_, &AttemptMarks)| {
            Hold::for_person(format!(
                "Attempts {} and {} earn different marks, and nothing shows which was made last. Choose one with `parlab class set --attempt`.",
                marks.number, last_marks.number
            ))
        };
        rivals.map(hold).collect()
    }

    /// The latest of the best. An attempt without a mark may be better, unless that one has them all.
    fn best(&self, scored: &[AttemptMarks]) -> (usize, Vec<Hold>) {
        let value = |place: &usize| scored[*place].mark.value().unwrap_or(-1.0);
        let best = (0..scored.len()).max_by(|a, b| value(a).total_cmp(&value(b))).unwrap_or_default();
        let has_all = value(&best) + 0.005 >= self.scored.possible() * self.scale;
        let others = scored.iter().filter(|attempt| attempt.number != best + 1 && !has_all);
        let holds = others.flat_map(|attempt| {
            attempt.mark.holds().iter().map(|hold| Hold {
                reason: format!("Attempt {} may be the best. {}", attempt.number, hold.reason),
                ..hold.clone()
            })
        });
        (best, holds.collect())
    }

    /// A track that is missing from the attempt which counts was handed in all the same, if another attempt has it.
    fn elsewhere(&self, row: &TrackMarks, column: usize, scored: &[AttemptMarks]) -> Option<Hold> {
        let has_it = |attempt: &&AttemptMarks| {
            matches!(row.standing, Standing::Absent(_)) && attempt.tracks[column].points() != Some(0.0)
        };
        let (track, number) = (row.track, scored.iter().rfind(has_it)?.number);
        Some(Hold::for_person(format!(
            "The attempt that counts has nothing for the {track} track, but attempt {number} has. Choose one with `parlab class set --track {track} --attempt`."
        )))
    }
}
