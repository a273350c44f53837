//! Gravity between N bodies: `a_i = sum_j m_j d_ij / (|d_ij|^2 + eps^2)^(3/2)`, then `v += a dt`, then `x += v dt`.

#[cfg(test)]
mod baseline;
mod diagnose;
mod dynamics;
mod generate;
mod judge;
mod method;
mod mistakes;
mod sampled;
mod system;
#[cfg(test)]
mod tests;
mod tree;
mod units;

use generate::Recipe;
use system::{State, System};

use crate::figure::{Figure, GridCell};
use crate::formats::text::counted;
use crate::{
    Access, BadInput, BuiltIn, Dynamics, Element, Imported, Judgement, Kind, Observation, Precision, Problem,
    Settings, Signature, Tolerance, Values, WorkUnit,
};

#[cfg(test)]
type Real = f32;

/// A failure with at most this many bodies is shown whole.
const SHOWN_BODIES: usize = 3;

/// The lab.
#[derive(Debug)]
pub struct NBody;

impl Problem for NBody {
    fn signature(&self) -> Signature {
        let mass = Kind::Array { element: Element::Real, lanes: 1, access: Access::In };
        let vectors = Kind::Array { element: Element::Real, lanes: 3, access: Access::InOut };
        let arrays = [("mass", mass), ("position", vectors), ("velocity", vectors)];
        Signature::new(
            "simulate",
            &[arrays, [("steps", Kind::Count), ("dt", Kind::Real), ("eps", Kind::Real)]].concat(),
        )
        .with_length("n", "mass")
    }

    fn validate(&self, recipe: &Settings) -> Result<(), BadInput> {
        Recipe::read(recipe).map(drop)
    }

    fn generate(&self, recipe: &Settings, precision: Precision, seed: u64) -> Result<Values, BadInput> {
        Ok(Recipe::read(recipe)?.generate(precision, seed).to_values())
    }

    fn import(&self, file: &[u8], options: &Settings, precision: Precision) -> Result<Imported, BadInput> {
        units::import(file, options, precision)
    }

    fn describe(&self, inputs: &Values) -> String {
        let bodies = inputs.array("mass").len();
        let steps = inputs.count("steps");
        format!("{}, {}", counted(bodies, "body", "bodies"), counted(steps, "step", "steps"))
    }

    fn place(&self, _: &Values, array: &str, index: usize) -> String {
        if array == "mass" { format!("body {index}") } else { judge::place(array, index) }
    }

    fn impulses(&self, like: &Values) -> Option<crate::Impulses> {
        // A solution may divide by a mass, so none is 0.
        let quiet = like
            .clone()
            .with_all("mass", 1e-12)
            .with_all("velocity", 0.0)
            .with("steps", crate::Value::Count(1));
        Some(crate::Impulses { quiet, array: "mass".to_owned(), height: 1.0, words: "a single heavy body" })
    }

    fn unit(&self) -> WorkUnit {
        WorkUnit { size: "bodies".to_owned(), work: "interactions".to_owned() }
    }

    fn size(&self, inputs: &Values) -> f64 {
        inputs.array("mass").len() as f64
    }

    fn work(&self, inputs: &Values) -> f64 {
        self.size(inputs).powi(2) * inputs.count("steps") as f64
    }

    fn dynamics(&self) -> Option<&dyn Dynamics> {
        Some(self)
    }
}

impl BuiltIn for NBody {
    fn baseline_source(&self) -> &str {
        include_str!("baseline.rs")
    }

    fn judge(&self, inputs: &Values, outputs: &Values, tolerance: &Tolerance, seed: u64) -> Judgement {
        judge::judge(&System::of(inputs), &State::of(outputs), tolerance, seed)
    }

    fn takes_a_guide(&self) -> bool {
        true
    }

    fn judge_beside(
        &self,
        inputs: &Values,
        outputs: &Values,
        guide: &Values,
        tolerance: &Tolerance,
        seed: u64,
    ) -> Judgement {
        judge::judge_beside(
            &System::of(inputs),
            &State::of(outputs),
            Some(&State::of(guide)),
            tolerance,
            seed,
        )
    }

    fn diagnose(&self, observed: &[Observation]) -> Vec<&'static str> {
        diagnose::diagnose(observed)
    }

    fn is_symptom(&self, diagnosis: &str) -> bool {
        diagnose::SYMPTOMS.contains(&diagnosis)
    }

    fn illustrate(&self, inputs: &Values, outputs: &Values, _: &Tolerance) -> Vec<Figure> {
        let system = System::of(inputs);
        let got = State::of(outputs);
        if system.len() > SHOWN_BODIES {
            return Vec::new();
        }
        let expected = &method::oracle(&system, &[system.steps])[0];
        let grid = |title: String, state: &State, mark: bool| {
            let numbers = |state: &State, body: usize| [state.position[body], state.velocity[body]].concat();
            let row = |body: usize| {
                let pairs = numbers(state, body).into_iter().zip(numbers(expected, body));
                // Only what differs in the digits that are shown is marked.
                let cell = |(value, right): (f64, f64)| GridCell {
                    text: format!("{value:.5}"),
                    marked: mark && !(0.0..=1e-5).contains(&(value - right).abs()),
                };
                pairs.map(cell).collect()
            };
            Figure::Grid { title, rows: (0..system.len()).map(row).collect() }
        };
        let masses: Vec<_> = system.mass.iter().map(|mass| format!("{mass:.5}")).collect();
        let before = format!(
            "x y z vx vy vz before (masses {}; dt {:.3}; eps {:.3})",
            masses.join(", "),
            system.dt,
            system.eps
        );
        vec![
            grid(before, &system.start, false),
            grid("expected".to_owned(), expected, false),
            grid("got".to_owned(), &got, true),
        ]
    }
}
