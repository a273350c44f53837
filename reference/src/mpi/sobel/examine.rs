//! Finds a wrong solution's mistakes by experiment. One rank shows those in the filter. Several ranks are then
//! compared with the solution's own work on one, so that a mistake in the filter hides none in the strips.

use super::diagnose::{diagnose, on_one_rank};
use super::generate::{image, noise};
use super::planes::{Planes, length};
use super::reach::Reach;
use crate::mpi::{Fact, Partition, Probe, Probed, RankLayout};
use crate::sobel::Image;
use crate::{Observation, Precision, Values};

const WIDTH: usize = 9;
/// A strip of so many rows has some that lie at no seam.
const ROWS_A_RANK: usize = 5;
const BRIGHT: u8 = 100;

pub(super) fn examine(failed: &Values, observed: &[Observation], probe: &mut Probe) -> Vec<Fact> {
    let precision = failed.precision().unwrap_or(Precision::F64);
    if !observed.iter().any(|seen| seen.inputs == *failed) {
        return shape(failed, precision, probe).into_iter().collect();
    }
    let mut facts = Vec::from_iter(filter(precision, probe));
    let ranks = RankLayout::of(failed).ranks.clamp(3, 5);
    let pixels = Image::of(failed).pixels.len();
    let displaced = probe(failed).ok().and_then(|seen| displacements(&seen, pixels));
    let found = strips(ranks, precision, displaced, probe);
    let is_filter_right = facts.is_empty();
    // A probe that ends without an answer shows a second mistake, but does not explain the wrong answer.
    let (found, stopped) = found.map_or_else(|fact| (Vec::new(), Some(fact)), |found| (found, None));
    facts.extend(found);
    if facts.is_empty() {
        facts.extend(diagnose(observed).map(Fact::named).or_else(|| shape(failed, precision, probe)));
    }
    facts.extend(stopped.filter(|_| !is_filter_right));
    facts
}

/// Whether the failure goes away when every rank has rows, or when the rows divide evenly.
fn shape(failed: &Values, precision: Precision, probe: &mut Probe) -> Option<Fact> {
    let Image { width, height, .. } = Image::of(failed);
    let ranks = RankLayout::of(failed).ranks;
    let mut passes = |height| probe(&noise(width, height, ranks, precision)).is_ok_and(|seen| seen.passed);
    let even = height.next_multiple_of(ranks);
    // A probe has other pixels than the case, and is not repeated. It must fail too, or its variations say nothing.
    if even == height || !passes(even) || passes(height) {
        return None;
    }
    Some(if height < ranks && passes(ranks + 1) {
        Fact::shown(
            "ranks-without-rows",
            format!("on {ranks} ranks, it is right for {ranks} rows and for one more"),
        )
    } else {
        Fact::shown("uneven-strips", format!("on {ranks} ranks, it is right for {even} rows"))
    })
}

/// The mistake that a single rank already makes.
fn filter(precision: Precision, probe: &mut Probe) -> Option<Fact> {
    let height = 2 * WIDTH - 1;
    let inputs = noise(WIDTH, height, 1, precision);
    let Probed { outputs, .. } = probe(&inputs).ok().filter(|seen| !seen.passed)?;
    let answer = Planes::new(&inputs, &outputs);
    if let Some(name) = on_one_rank(&inputs, &outputs) {
        return Some(Fact::named(name));
    }
    let pixels = 0..WIDTH * height;
    if pixels.clone().all(|at| answer.has_gradient(at)) {
        let error = |&at: &usize| (answer.magnitude[at] - length(answer.expected[at])).abs();
        let at = pixels.max_by(|a, b| error(a).total_cmp(&error(b)))?;
        let ([gx, gy], got) = (answer.expected[at], answer.magnitude[at]);
        let words =
            format!("on one rank, gx = {gx} and gy = {gy} are right, and their magnitude is {got:.3}");
        return Some(Fact::shown("wrong-magnitude", words));
    }
    Some(weights(&answer, probe).unwrap_or_else(|| Fact::named("wrong-on-one-rank")))
}

/// The weights that one bright pixel shows, if they are wrong, and explain all of `answer` away from its rim.
fn weights(answer: &Planes, probe: &mut Probe) -> Option<Fact> {
    let height = answer.image.height;
    let centre = height / 2 * WIDTH + WIDTH / 2;
    let mut pixels = vec![0; WIDTH * height];
    pixels[centre] = BRIGHT;
    let inputs = image(pixels, WIDTH, 1, answer.precision);
    let outputs = probe(&inputs).ok()?.outputs;
    let response = Planes::new(&inputs, &outputs);
    // From the upper left neighbour of a pixel to each of the nine.
    let steps = [0, 1, 2].map(|row| [0, 1, 2].map(|column| row * WIDTH + column));
    let of = |plane: &[[f64; 2]], part: usize| {
        steps.map(|row| row.map(|step| plane[centre + WIDTH + 1 - step][part] / f64::from(BRIGHT) + 0.0))
    };
    let explains = |part: usize| {
        let weights = of(&response.gradient, part);
        (0..WIDTH * height).filter(|&at| !answer.image.on_rim(at)).all(|at| {
            let terms = weights.as_flattened().iter().zip(steps.as_flattened());
            let sum: f64 = terms
                .map(|(weight, step)| weight * f64::from(answer.image.pixels[at + step - WIDTH - 1]))
                .sum();
            (sum - answer.gradient[at][part]).abs() < 0.01
        })
    };
    let part = (0..2).find(|&part| of(&response.gradient, part) != of(&response.expected, part))?;
    let (name, got, right) = (["gx", "gy"][part], of(&response.gradient, part), of(&response.expected, part));
    let shown = |weights: [[f64; 3]; 3]| weights.map(|[a, b, c]| format!("{a} {b} {c}")).join(", ");
    let words = format!(
        "one bright pixel shows that {name} has the weights ({}), and not ({})",
        shown(got),
        shown(right)
    );
    explains(part).then(|| Fact::shown("wrong-weights", words))
}

/// The mistakes that take several ranks. `displaced` is what the failing case's own calls have shown.
fn strips(
    ranks: usize,
    precision: Precision,
    displaced: Option<Fact>,
    probe: &mut Probe,
) -> Result<Vec<Fact>, Fact> {
    let mut facts = Vec::from_iter(displaced);
    let even = ROWS_A_RANK * ranks;
    for height in [even, even + ranks - 1] {
        let inputs = noise(WIDTH, height, ranks, precision);
        let seen = match probe(&inputs) {
            Ok(seen) if seen.passed => continue,
            Ok(seen) => seen,
            Err(stopped) if facts.is_empty() => return Err(stopped),
            Err(_) => break,
        };
        let on = format!("with {height} rows on {ranks} ranks");
        let found = match displacements(&seen, WIDTH * height) {
            Some(fact) => vec![fact],
            None => Reach::compare(height, ranks, precision, height > even, probe).unwrap_or_default(),
        };
        let placed =
            |fact: Fact| Fact { evidence: fact.evidence.map(|words| format!("{on}, {words}")), ..fact };
        facts.extend(found.into_iter().map(placed));
    }
    Ok(facts)
}

/// A gather whose parts overlap, or a call whose counts make up a whole plane and whose parts do not.
fn displacements(seen: &Probed, pixels: usize) -> Option<Fact> {
    seen.traffic.iter().flat_map(|rank| &rank.partitions).find_map(|Partition { call, counts, starts }| {
        let parts = starts.iter().zip(counts).enumerate().filter(|(_, (_, count))| **count > 0);
        let mut parts: Vec<_> = parts.map(|(rank, (&start, &count))| (start, start + count, rank)).collect();
        parts.sort_unstable();
        let total: i64 = counts.iter().sum();
        let is_whole = [1, 2].map(|reals| (reals * pixels) as i64).contains(&total);
        let flaw = parts.windows(2).find_map(|pair| {
            let ((_, end, first), (start, _, second)) = (pair[0], pair[1]);
            let is_overlap = start < end && (is_whole || call.contains("ather"));
            let flaw = if is_overlap { "overlap" } else { "leave a gap" };
            (is_overlap || start > end && is_whole)
                .then(|| format!("the parts of ranks {first} and {second} {flaw}"))
        })?;
        let words = format!(
            "the call of {call} has the counts {counts:?} and the displacements {starts:?}, so {flaw}"
        );
        Some(Fact { explains_variation: true, ..Fact::shown("wrong-displacements", words) })
    })
}
