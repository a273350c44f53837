//! Names an n-body mistake from its output alone.
//!
//! A mistake is accepted only if it explains every short case, those that passed included. Mistakes with
//! one definite outcome are simulated, alone and in pairs; races and lost precision are known by the shape of their errors.

use super::mistakes::{Mistake, Model};
use super::system::{State, System, Vector, dot, minus, norm, plus_scaled};
use crate::float::peak;
use crate::{Observation, Precision};

/// Longer or larger cases add nothing: chaos blurs the one, and the other costs time.
const MAX_STEPS: usize = 10;
const MAX_INTERACTIONS: usize = 1_200_000;
/// A model must come this much closer to the output than the right answer does.
const CLOSENESS: f64 = 0.01;

/// Each diagnosis, with the mistakes that may explain a case. The first that fits is taken.
const MODELS: &[(&str, &[Mistake])] = &[
    ("no-force", &[Mistake::NoForce]),
    ("wrong-sign", &[Mistake::WrongSign]),
    ("wrong-mass", &[Mistake::OwnMass]),
    ("wrong-mass", &[Mistake::NoMass]),
    ("wrong-mass", &[Mistake::BothMasses]),
    ("softening-not-squared", &[Mistake::Softening(1)]),
    ("no-softening", &[Mistake::NoSoftening]),
    ("softening-squared-twice", &[Mistake::Softening(4)]),
    ("wrong-power", &[Mistake::Power(1)]),
    ("wrong-power", &[Mistake::Power(2)]),
    ("wrong-power", &[Mistake::Power(4)]),
    ("wrong-power", &[Mistake::Power(6)]),
    ("position-before-velocity", &[Mistake::OldVelocity]),
    ("position-before-velocity", &[Mistake::DriftFirst]),
    ("other-integrator", &[Mistake::Leapfrog]),
    ("positions-not-updated", &[Mistake::PositionsStay]),
    ("step-too-few", &[Mistake::ExtraSteps(-1)]),
    ("step-too-few", &[Mistake::ExtraSteps(-1), Mistake::None]),
    ("step-too-many", &[Mistake::ExtraSteps(1)]),
    ("one-step-only", &[Mistake::OneStepOnly]),
    ("missing-dt", &[Mistake::KickWithoutDt]),
    ("missing-dt", &[Mistake::DriftWithoutDt]),
    ("velocity-overwritten", &[Mistake::VelocityReplaced]),
    ("stale-forces", &[Mistake::ForcesKept]),
    ("forces-not-reset", &[Mistake::ForcesPileUp]),
    ("dropped-body", &[Mistake::WithoutFirst]),
    ("dropped-body", &[Mistake::WithoutLast]),
    ("half-the-pairs", &[Mistake::OnlyLater]),
    ("half-the-pairs", &[Mistake::OnlyEarlier]),
    ("wrong-reaction", &[Mistake::ReactionMass { by_later: true }]),
    ("wrong-reaction", &[Mistake::ReactionMass { by_later: false }]),
    ("wrong-reaction", &[Mistake::ReactionSign { by_later: true }]),
    ("wrong-reaction", &[Mistake::ReactionSign { by_later: false }]),
    ("not-written-back", &[Mistake::VelocitiesKeptBack]),
    ("not-written-back", &[Mistake::PositionsKeptBack]),
];
type TileMistake = fn(usize) -> Mistake;
const TILED_MODELS: [(&str, TileMistake); 4] = [
    ("last-tile-dropped", Mistake::WholeTiles),
    ("tile-tail", Mistake::StaleTail),
    ("tile-tail", Mistake::RepeatedTail),
    ("wrong-mass", Mistake::MassInTile),
];
/// A tile may differ between cases, as SIMD widths do between precisions.
const TILES: [usize; 15] = [2, 4, 8, 16, 32, 64, 128, 256, 512, 1024, 10, 50, 96, 100, 192];

#[derive(Clone)]
struct Case {
    system: System,
    got: State,
    truth: State,
    passed: bool,
}

impl Case {
    /// The difference that rounding in `precision` could make.
    fn noise(&self, precision: Precision) -> f64 {
        let size = peak(self.got.position.iter().chain(&self.got.velocity).map(|&vector| norm(vector)));
        64.0 * precision.unit_roundoff() * size * self.system.steps as f64
    }

    /// Whether nothing but rounding is left to explain.
    fn fits_closely(&self, model: Model) -> bool {
        let allowed = if self.passed { self.got.gap(&self.truth) } else { 0.0 };
        self.got.gap(&model.simulate(&self.system)) <= allowed + 4.0 * self.noise(self.system.precision)
    }

    fn fits(&self, model: Model) -> bool {
        let model = model.simulate(&self.system);
        let miss = self.got.gap(&model);
        let effect = model.gap(&self.truth);
        let noise = self.noise(self.system.precision);
        if self.passed {
            // The mistake must have been too slight to show here.
            miss <= CLOSENESS * effect + noise + self.got.gap(&self.truth)
        } else {
            miss <= CLOSENESS * effect || (miss < effect && miss <= noise)
        }
    }

    /// The error in a body's velocity after one step, as a share of the size of all its kicks.
    fn kick_error(&self, body: usize) -> f64 {
        let rounding = 4.0 * self.system.precision.unit_roundoff() * norm(self.truth.velocity[body]);
        let error = norm(minus(self.got.velocity[body], self.truth.velocity[body]));
        if error <= rounding {
            0.0
        } else {
            (error - rounding) / (self.system.total_pull(body) * self.system.dt)
        }
    }

    fn worst_kick_error(&self) -> f64 {
        peak((0..self.system.len()).map(|body| self.kick_error(body)))
    }

    /// Whether each body moved as its own new velocity says.
    fn drifts_rightly(&self) -> bool {
        let System { start, dt, .. } = &self.system;
        let noise = self.noise(Precision::F32);
        let moved = |body: usize| plus_scaled(start.position[body], self.got.velocity[body], *dt);
        (0..self.system.len()).all(|body| norm(minus(self.got.position[body], moved(body))) <= noise)
    }
}

/// The diagnoses that come from the look of the output, and not from a model that gives it.
pub(super) const SYMPTOMS: &[&str] = &[
    "not-a-number",
    "nothing-changed",
    "not-written-back",
    "bodies-not-updated",
    "approximate-rsqrt",
    "later-steps",
];

pub(super) fn diagnose(observed: &[Observation]) -> Vec<&'static str> {
    let cases = observed.iter().map(|seen| (System::of(&seen.inputs), seen));
    let cases: Vec<Case> = cases
        .filter(|(system, _)| {
            system.steps <= MAX_STEPS && system.len().pow(2) * system.steps <= MAX_INTERACTIONS
        })
        .map(|(system, seen)| Case {
            truth: Mistake::None.alone().simulate(&system),
            got: State::of(&seen.outputs),
            passed: seen.passed,
            system,
        })
        .collect();
    let mut failed = cases.iter().filter(|case| !case.passed).peekable();
    if failed.peek().is_none() {
        return Vec::new();
    }
    if failed.any(|case| !case.got.gap(&case.truth).is_finite()) {
        return vec!["not-a-number"];
    }
    if cases.iter().all(|case| case.got == case.system.start) {
        return vec!["nothing-changed"];
    }
    // One body feels no force, so it cannot tell the mistakes about forces apart.
    if cases.iter().all(|case| case.system.len() < 2) {
        return Vec::new();
    }
    let models = models();
    let explains = |first: &[Mistake], second: &[Mistake], fits: fn(&Case, Model) -> bool| {
        cases.iter().all(|case| first.iter().any(|&a| second.iter().any(|&b| fits(case, Model([a, b])))))
    };
    let single = models.iter().find(|(_, mistakes)| explains(mistakes, &[Mistake::None], Case::fits));
    // A large mistake can hide a slight one, so a pair must leave nothing unexplained, where one mistake does.
    if let Some((name, _)) =
        single.filter(|(_, mistakes)| explains(mistakes, &[Mistake::None], Case::fits_closely))
    {
        return vec![name];
    }
    let pattern = pattern(&cases);
    let mut pairs = models
        .iter()
        .enumerate()
        .flat_map(|(at, first)| models[..at].iter().map(move |second| (second, first)));
    // Errors as slight as those of single precision are within the noise of many pairs.
    if !matches!(pattern, Some("f32-in-f64" | "approximate-rsqrt"))
        && let Some(((first, _), (second, _))) =
            pairs.find(|((first, a), (second, b))| first != second && explains(a, b, Case::fits_closely))
    {
        return vec![first, second];
    }
    single.map(|&(name, _)| name).or(pattern).map_or_else(|| model_and_pattern(&cases), |name| vec![name])
}

/// Each diagnosis, with the mistakes of which one must explain each case.
fn models() -> Vec<(&'static str, Vec<Mistake>)> {
    // A solution may keep a plain loop for systems too small to tile.
    let tiled = TILED_MODELS
        .map(|(name, mistake)| (name, [[Mistake::None].as_slice(), &TILES.map(mistake)].concat()));
    MODELS.iter().map(|&(name, mistakes)| (name, mistakes.to_vec())).chain(tiled).collect()
}

/// A mistake that explains the smallest systems, and whatever is left of the others once it is allowed for.
fn model_and_pattern(cases: &[Case]) -> Vec<&'static str> {
    // Tiles, chunks and blocks hardly show in these. They do show as no force at all, which therefore proves nothing.
    let small: Vec<_> = cases.iter().filter(|case| case.system.len() <= 7).collect();
    let mut singles = MODELS.iter().filter(|(_, mistakes)| mistakes[0] != Mistake::NoForce);
    let found = singles.find(|(_, mistakes)| small.iter().all(|case| case.fits_closely(mistakes[0].alone())));
    let Some(&(name, mistakes)) = found.filter(|_| small.iter().filter(|case| !case.passed).count() >= 2)
    else {
        return Vec::new();
    };
    let model = mistakes[0].alone();
    let against_model = |case: &Case| Case {
        truth: model.simulate(&case.system),
        passed: case.fits_closely(model),
        ..case.clone()
    };
    [name].into_iter().chain(pattern(&cases.iter().map(against_model).collect::<Vec<_>>())).collect()
}

/// A mistake that is known by the shape of its errors.
fn pattern(cases: &[Case]) -> Option<&'static str> {
    let failed: Vec<&Case> = cases.iter().filter(|case| !case.passed).collect();
    let one_step: Vec<&Case> = failed.iter().copied().filter(|case| case.system.steps == 1).collect();
    let all = |pattern: fn(&Case) -> bool| !one_step.is_empty() && one_step.iter().all(|case| pattern(case));
    if all(leaves_bodies_alone) {
        Some("bodies-not-updated")
    } else if failed.iter().all(|case| case.system.precision == Precision::F64)
        && all(|case| case.got.gap(&case.truth) <= case.noise(Precision::F32))
    {
        Some("f32-in-f64")
    } else if all(has_a_rough_root) && one_step.iter().any(|case| case.system.len() <= 3) {
        Some("approximate-rsqrt")
    } else if all(sees_moved_bodies) {
        Some("positions-updated-in-place")
    } else if one_step.is_empty() && cases.iter().any(|case| case.system.steps == 1 && case.system.len() > 32)
    {
        Some("later-steps")
    } else {
        None
    }
}

/// Whether every body is either right or still has its old velocity.
fn leaves_bodies_alone(case: &Case) -> bool {
    let untouched = |body: usize| case.got.velocity[body] == case.system.start.velocity[body];
    let is_right = |body: usize| case.kick_error(body) < 1e-4;
    (0..case.system.len()).all(|body| untouched(body) || is_right(body))
        && (0..case.system.len()).any(|body| untouched(body) && !is_right(body))
}

/// Whether every pull has the right direction, and a size that is off as the cube of a 9- to 22-bit root would be.
fn has_a_rough_root(case: &Case) -> bool {
    let error = minus(case.got.velocity[0], case.truth.velocity[0]);
    let along_the_line = |line: Vector| {
        let across = plus_scaled(error, line, -dot(error, line) / dot(line, line));
        norm(across) <= 0.05 * norm(error) + case.noise(case.system.precision)
    };
    let position = &case.system.start.position;
    case.worst_kick_error() < 6e-3
        && case.drifts_rightly()
        && (position.len() != 2 || along_the_line(minus(position[1], position[0])))
}

/// Whether each body's kick is a sum of pulls from old places and from new ones, whichever it happened to read.
fn sees_moved_bodies(case: &Case) -> bool {
    let Case { system, got, .. } = case;
    let explained = |body: usize| {
        let here = system.start.position[body];
        let change = |other: usize| {
            let pull = |there| system.pull(here, there, system.mass[other] * system.dt);
            minus(pull(got.position[other]), pull(system.start.position[other]))
        };
        let changes: Vec<Vector> = (0..system.len()).filter(|&other| other != body).map(change).collect();
        let error = minus(got.velocity[body], case.truth.velocity[body]);
        let slack = CLOSENESS * norm(error) + case.noise(system.precision);
        if changes.len() <= 8 {
            let subset =
                |chosen: usize| changes.iter().enumerate().filter(move |(at, _)| chosen >> at & 1 == 1);
            let rest = |chosen: usize| subset(chosen).fold(error, |rest, (_, &change)| minus(rest, change));
            return (0..1 << changes.len()).any(|chosen| norm(rest(chosen)) <= slack);
        }
        // Too many subsets to try: the error must lie between the extremes that they can reach.
        (0..3).all(|axis| {
            let extreme =
                |pick: fn(f64, f64) -> f64| changes.iter().map(|change| pick(change[axis], 0.0)).sum::<f64>();
            (extreme(f64::min) - slack..=extreme(f64::max) + slack).contains(&error[axis])
        })
    };
    // Those bounds are wide, so ask also for what no mistake in the formula leaves: whichever body went
    // first saw nothing move and is right, and most of the others are not.
    let right = (0..system.len()).filter(|&body| case.kick_error(body) < 1e-5).count();
    case.drifts_rightly()
        && right > 0
        && (system.len() <= 9 || case.worst_kick_error() > 1e-3 && 2 * right <= system.len() + 512)
        && (0..system.len()).all(explained)
}
