//! Probes a wrong solution with inputs in which one value stands out, and compares that value's effect with its
//! effect in the baseline. This tells which inputs are lost, counted twice or taken from the wrong place.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use parlab_base::format::{figure, grouped};
use parlab_base::terminal;
use parlab_lab::Lab;
use parlab_reference::{Impulses, Observation, Values};
use parlab_report::Diagnosis;

use super::device::{Record, threads_of};
use super::threads::largest_wrong;
use crate::judge::causes::Suspect;
use crate::judge::controls::Controls;
use crate::solution::Solution;
use crate::trial::Trial;

/// No further place is probed after this long.
const BUDGET: Duration = Duration::from_secs(6);

/// An input with fewer places than this has no second warp, chunk or tile to show.
const ENOUGH_SITES: usize = 200;

/// How one output's change compares with the change that it should show. The later, the more it tells.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Effect {
    Lost,
    Repeated,
    Other,
    Stray,
}

/// The most telling wrong change of each kind.
type Response = BTreeMap<Effect, Change>;

#[derive(Debug, Clone)]
struct Change {
    array: String,
    index: usize,
    got: f64,
    expected: f64,
}

/// The outputs for the quiet inputs, and for those with an impulse.
struct Pair<'v> {
    quiet: &'v Values,
    loud: Values,
}

/// `None` if an output is no number, so that nothing can be told from it.
fn compare(got: &Pair, expected: &Pair) -> Option<Response> {
    let mut response = Response::new();
    let mut counts = BTreeMap::<Effect, usize>::new();
    for (name, array) in expected.loud.arrays() {
        let [got_quiet, got_loud, quiet, loud] =
            [got.quiet, &got.loud, expected.quiet, &expected.loud].map(|values| values.array(name).to_f64());
        for (index, (((got_quiet, got_loud), quiet), loud)) in
            got_quiet.iter().zip(got_loud).zip(quiet).zip(loud).enumerate()
        {
            let change =
                Change { array: String::new(), index, got: got_loud - got_quiet, expected: loud - quiet };
            if !change.got.is_finite() {
                return None;
            }
            let noise = if array.precision().is_some() {
                1e-8 + 1e-5 * (quiet.abs() + loud.abs() + got_quiet.abs())
            } else {
                0.0
            };
            let Some(effect) = effect(change.got, change.expected, noise) else { continue };
            *counts.entry(effect).or_default() += 1;
            let size = |change: &Change| (change.got - change.expected).abs();
            if response.get(&effect).is_none_or(|known| size(known) < size(&change)) {
                response.insert(effect, Change { array: name.to_owned(), ..change });
            }
        }
    }
    // Among many changes that are merely wrong, a few are zero, or should be, by chance.
    let others = counts.get(&Effect::Other).copied().unwrap_or(0);
    response.retain(|effect, _| 4 * counts[effect] >= others);
    Some(response)
}

/// `None` where the change is right, or too slight to tell.
fn effect(got: f64, expected: f64, noise: f64) -> Option<Effect> {
    let times = (got / expected).round();
    if (got - expected).abs() <= 100.0 * noise + 1e-2 * expected.abs() {
        None
    } else if expected.abs() <= noise {
        Some(Effect::Stray)
    } else if got.abs() <= noise {
        Some(Effect::Lost)
    } else if times >= 2.0 && (got / expected - times).abs() < 0.02 {
        Some(Effect::Repeated)
    } else {
        Some(Effect::Other)
    }
}

/// The places to probe first: the ends, then places spread evenly, then the edges of warps, blocks and chunks.
fn places(sites: usize) -> Vec<usize> {
    let ends = [0, sites - 1, 1, sites / 2];
    // The fractions of the golden ratio fall on no regular stride.
    let spread = (1..=16).map(|step| (f64::from(step) * 0.618_034 % 1.0 * sites as f64) as usize);
    let edges = (1..usize::BITS - 1).flat_map(|power| [(1 << power) - 1, 1 << power]);
    let mut seen = BTreeSet::new();
    ends.into_iter().chain(spread).chain(edges).filter(|&site| site < sites && seen.insert(site)).collect()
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
    let Some(responses) = responses(solution, controls, trial, &impulses) else { return Vec::new() };
    let record = Record::of(solution, trial, &impulses.quiet);
    Findings { lab, impulses, responses, record }.suspects()
}

fn responses<'a>(
    solution: &mut Solution<'a>,
    controls: &mut Controls<'a>,
    trial: &Trial,
    impulses: &Impulses,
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
    for site in places(impulses.sites()).into_iter().take_while(|_| started.elapsed() < BUDGET / 2) {
        responses.insert(site, respond(site)?);
    }
    // Halving finds where the first wrong stretch starts. Limits are mostly round numbers, so those are tried first.
    while started.elapsed() < BUDGET {
        let (&wrong, _) = responses.iter().find(|(_, response)| !response.is_empty())?;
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
            .filter(|(_, response)| response.contains_key(&effect))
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
        let right = self.responses.values().filter(|response| response.is_empty()).count();
        if !self.sites_with(Effect::Other).is_empty() {
            // In a small input, every place is near an edge.
            let is_everywhere = 5 * right < self.responses.len() && self.impulses.sites() >= ENOUGH_SITES;
            return Vec::from_iter(suspect(
                if is_everywhere { Diagnosis::WrongWeight } else { Diagnosis::Unknown },
                Effect::Other,
            ));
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

    /// The first wrong place, if the one before it is right and every later one is wrong in this way.
    fn onset(&self, effect: Effect) -> Option<usize> {
        let first = *self.sites_with(effect).first()?;
        let is_sharp = self.responses.get(&first.checked_sub(1)?).is_some_and(Response::is_empty);
        (is_sharp && self.responses.range(first..).all(|(_, response)| response.contains_key(&effect)))
            .then_some(first)
    }

    /// Whether the inputs are lost from just the index at which the only launch runs out of threads.
    fn ends_with_the_grid(&self) -> bool {
        let shapes = self.record.as_ref().map(Record::shapes).unwrap_or_default();
        matches!(shapes[..], [(_, shape)] if Some(threads_of(&shape)) == self.onset(Effect::Lost).map(|first| first as u64))
    }

    fn evidence(&self, effect: Effect) -> Option<Vec<String>> {
        let Impulses { quiet, array, words, .. } = &self.impulses;
        let place = |array: &str, index| self.lab.problem.place(quiet, array, index);
        let sites = self.sites_with(effect);
        let site = *sites.first()?;
        let change = &self.responses[&site][&effect];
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
        let example = format!(
            "With {words} at {} ({}), {} {does}, where it should {should}.",
            place(array, site),
            self.lab.problem.describe(quiet),
            place(&change.array, change.index)
        );
        let right = self.responses.iter().filter(|(_, response)| response.is_empty()).map(|(&site, _)| site);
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
