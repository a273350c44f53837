//! Probes a wrong solution with inputs in which one value stands out, and compares that value's effect with its
//! effect in the baseline. This tells which inputs are lost, counted twice or taken from the wrong place.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use parlab_base::format::{figure, grouped};
use parlab_base::terminal;
use parlab_lab::Lab;
use parlab_reference::{Impulses, Observation};
use parlab_report::Diagnosis;

use super::device::Record;
use super::response::{Change, Effect, Pair, Response, compare};
use super::threads::largest_wrong;
use crate::judge::causes::Suspect;
use crate::judge::controls::Controls;
use crate::solution::Solution;
use crate::trial::Trial;

/// No further place is probed after this long.
const BUDGET: Duration = Duration::from_secs(6);

/// This many places are probed however long they take.
const FIRST_PLACES: usize = 4;

/// An input with fewer places than this has no second warp, chunk or tile to show.
const ENOUGH_SITES: usize = 200;

/// Places all over the input. The fractions of the golden ratio fall on no regular stride.
fn spread(sites: usize) -> impl Iterator<Item = usize> {
    (1..=16).map(move |step| (f64::from(step) * 0.618_034 % 1.0 * sites as f64) as usize)
}

/// The places to probe first: the ends of the input and of the launch's `threads`, then places spread evenly, then the
/// edges of warps, blocks and chunks.
fn places(sites: usize, threads: Option<usize>) -> Vec<usize> {
    let end_of_grid = threads.into_iter().flat_map(|threads| [threads.saturating_sub(1), threads]);
    let ends = [0, sites - 1].into_iter().chain(end_of_grid).chain([1, sites / 2]);
    let edges = (1..usize::BITS - 1).flat_map(|power| [(1 << power) - 1, 1 << power]);
    let mut seen = BTreeSet::new();
    ends.chain(spread(sites)).chain(edges).filter(|&site| site < sites && seen.insert(site)).collect()
}

/// What the probes show. Evidence that fits no cause comes with the diagnosis `unknown`.
pub fn probe<'a>(
    solution: &mut Solution<'a>,
    controls: &mut Controls<'a>,
    trial: &Trial,
    observed: &[Observation],
) -> Vec<Suspect> {
    let lab = solution.lab;
    let with_impulses =
        |seen: &Observation| lab.problem.impulses(&seen.inputs).filter(|impulses| impulses.sites() > 0);
    let mut wrong = observed.iter().filter(|seen| !seen.passed).filter_map(with_impulses);
    let roomy = wrong.find(|impulses| impulses.sites() >= ENOUGH_SITES);
    let Some(impulses) = roomy.or_else(|| with_impulses(largest_wrong(observed)?)) else { return Vec::new() };
    terminal::progress(&format!("{} {}: probing with {}", lab.name, solution.track, impulses.words));
    let record = Record::of(solution, trial, &impulses.quiet);
    let places = places(impulses.sites(), record.as_ref().and_then(Record::threads));
    let Some(responses) = responses(solution, controls, trial, &impulses, &places) else { return Vec::new() };
    Findings { lab, impulses, responses, record }.suspects()
}

fn responses<'a>(
    solution: &mut Solution<'a>,
    controls: &mut Controls<'a>,
    trial: &Trial,
    impulses: &Impulses,
    places: &[usize],
) -> Option<BTreeMap<usize, Response>> {
    let quiet = controls.baseline_outputs(solution, &impulses.quiet)?;
    let got_quiet = solution.outputs(&impulses.quiet, &trial.call).ok()?;
    let started = Instant::now();
    let mut respond = |site: usize| {
        let inputs = impulses.at(site);
        let expected = Pair { quiet: &quiet, loud: controls.baseline_outputs(solution, &inputs)? };
        compare(&Pair { quiet: &got_quiet, loud: solution.outputs(&inputs, &trial.call).ok()? }, &expected)
    };
    let mut responses = BTreeMap::new();
    for &site in places {
        if responses.len() >= FIRST_PLACES && started.elapsed() >= BUDGET / 2 {
            break;
        }
        responses.insert(site, respond(site)?);
    }
    // Halving finds where the first wrong stretch starts. Limits are mostly round numbers, so those are tried first.
    while started.elapsed() < BUDGET {
        let (&wrong, _) = responses.iter().find(|(_, response)| !response.is_right())?;
        let Some((&right, _)) = responses.range(..wrong).next_back().filter(|&(&right, _)| right + 1 < wrong)
        else {
            break;
        };
        let roundest = wrong & (usize::MAX << (right ^ wrong).ilog2());
        let site = if roundest < wrong { roundest } else { wrong - 1 };
        let site = if site == wrong - 1 && !wrong.is_multiple_of(2) { right.midpoint(wrong) } else { site };
        responses.insert(site, respond(site)?);
    }
    Some(responses)
}

struct Findings<'a> {
    lab: &'a Lab,
    impulses: Impulses,
    responses: BTreeMap<usize, Response>,
    record: Option<Record>,
}

impl Findings<'_> {
    fn sites_with(&self, effect: Effect) -> Vec<usize> {
        self.responses
            .iter()
            .filter(|(_, response)| response.wrong.contains_key(&effect))
            .map(|(&site, _)| site)
            .collect()
    }

    fn suspects(&self) -> Vec<Suspect> {
        let suspect = |diagnosis: Diagnosis, effect| {
            Some(Suspect { evidence: self.evidence(effect)?, ..diagnosis.into() })
        };
        if let Some(misplaced) = suspect(Diagnosis::InputsMisplaced, Effect::Stray) {
            return vec![misplaced];
        }
        if let Some(by_outputs) = self.by_outputs() {
            return vec![by_outputs];
        }
        if !self.sites_with(Effect::Other).is_empty() {
            let diagnosis =
                if self.is_wrong_everywhere() { Diagnosis::WrongWeight } else { Diagnosis::Unknown };
            return Vec::from_iter(suspect(diagnosis, Effect::Other));
        }
        let lost = if self.ends_with_the_grid() { Diagnosis::GridTooSmall } else { Diagnosis::InputsLost };
        let mut suspects: Vec<_> =
            [suspect(lost, Effect::Lost), suspect(Diagnosis::InputsRepeated, Effect::Repeated)]
                .into_iter()
                .flatten()
                .collect();
        if let Some((first, record)) = suspects.first_mut().zip(self.record.as_ref()) {
            first.evidence.extend(record.launches(self.lab));
        }
        suspects
    }

    /// Whether the place of the input does not matter. In a small input, every place is near an edge.
    fn is_wrong_everywhere(&self) -> bool {
        let sites = self.impulses.sites();
        let tried: Vec<_> = spread(sites).filter_map(|site| self.responses.get(&site)).collect();
        sites >= ENOUGH_SITES && 4 * tried.iter().filter(|response| response.is_right()).count() < tried.len()
    }

    /// A fault that follows the place of the output, which a wrong formula does not.
    fn by_outputs(&self) -> Option<Suspect> {
        let wrong: Vec<_> = self.responses.iter().filter(|(_, response)| !response.is_right()).collect();
        let is_usual = |count: usize| 2 * count > wrong.len();
        let moved: Vec<_> =
            wrong.iter().filter_map(|(site, one)| Some((**site, one.moved.as_ref()?))).collect();
        if is_usual(moved.len()) {
            let (site, (change, owner)) = moved[0];
            let evidence = format!(
                "{}, {} changes by {}, which is what {} should do.",
                self.input(site),
                self.output(change),
                signed(change.got),
                self.output(&Change { index: *owner, ..change.clone() })
            );
            return Some(Suspect::shown_by(Diagnosis::OutputsMisplaced, evidence));
        }
        let late: Vec<_> =
            wrong.iter().filter_map(|(site, one)| Some((**site, one.late_start.as_ref()?))).collect();
        let &(site, first) = late.iter().min_by_key(|(_, change)| change.index)?;
        if !is_usual(late.iter().filter(|(_, change)| change.index == first.index).count()) {
            return None;
        }
        let evidence = format!("{}, the first that is wrong is {}.", self.input(site), self.output(first));
        let Some(record) =
            self.record.as_ref().filter(|record| first.got == 0.0 && record.has_launch_of(first.index))
        else {
            return Some(Suspect::shown_by(Diagnosis::LaterOutputs, evidence));
        };
        let index = format!("That is at index {} of `{}`.", grouped(first.index as u64), first.array);
        let evidence = [evidence, index].into_iter().chain(record.launches(self.lab)).collect();
        Some(Suspect { evidence, ..Diagnosis::GridTooSmall.into() })
    }

    /// The probe at `site`, as the start of a sentence.
    fn input(&self, site: usize) -> String {
        let Impulses { quiet, array, words, .. } = &self.impulses;
        let problem = &self.lab.problem;
        format!("With {words} at {} ({})", problem.place(quiet, array, site), problem.describe(quiet))
    }

    fn output(&self, change: &Change) -> String {
        self.lab.problem.place(&self.impulses.quiet, &change.array, change.index)
    }

    /// The first wrong place, if the one before it is right and every later one is wrong in this way.
    fn onset(&self, effect: Effect) -> Option<usize> {
        let first = *self.sites_with(effect).first()?;
        let is_sharp = self.responses.get(&first.checked_sub(1)?).is_some_and(Response::is_right);
        (is_sharp && self.responses.range(first..).all(|(_, response)| response.wrong.contains_key(&effect)))
            .then_some(first)
    }

    /// Whether the inputs are lost from just the index at which the only launch runs out of threads.
    fn ends_with_the_grid(&self) -> bool {
        let threads = self.record.as_ref().and_then(Record::threads);
        threads.is_some() && threads == self.onset(Effect::Lost)
    }

    fn evidence(&self, effect: Effect) -> Option<Vec<String>> {
        let sites = self.sites_with(effect);
        let site = *sites.first()?;
        let change = &self.responses[&site].wrong[&effect];
        let should = if effect == Effect::Stray {
            "stay as it is".to_owned()
        } else {
            format!("change by {}", signed(change.expected))
        };
        let does = if effect == Effect::Lost {
            "does not change".to_owned()
        } else {
            format!("changes by {}", signed(change.got))
        };
        let example =
            format!("{}, {} {does}, where it should {should}.", self.input(site), self.output(change));
        let right = self.responses.iter().filter(|(_, response)| response.is_right()).map(|(&site, _)| site);
        let extent = if self.onset(effect).is_some() {
            "Every place that was tried before it is right, and every one from it on is not.".to_owned()
        } else if sites.len() == self.responses.len() {
            "So it is at every place that was tried.".to_owned()
        } else {
            let list = |sites: &mut dyn Iterator<Item = usize>| {
                sites.take(8).map(|site| grouped(site as u64)).collect::<Vec<_>>().join(", ")
            };
            let right = Some(list(&mut right.into_iter())).filter(|right| !right.is_empty());
            format!(
                "So it is at {} of the {} indices that were tried, starting with {}{}.",
                sites.len(),
                self.responses.len(),
                list(&mut sites.iter().copied()),
                right.map(|right| format!("; right ones start with {right}")).unwrap_or_default()
            )
        };
        Some(vec![example, extent])
    }
}

fn signed(value: f64) -> String {
    let size = if value.fract() == 0.0 { grouped(value.abs() as u64) } else { figure(value.abs()) };
    if value < 0.0 { format!("-{size}") } else { size }
}
