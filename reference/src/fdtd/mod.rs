//! Waves on a two-dimensional Yee grid: the transverse magnetic mode of Maxwell's equations, by finite differences.
//!
//! A step is `hx -= ez(below) - ez` and `hy += ez(right) - ez` in every cell, and then
//! `ez = keep ez + gain ((hy - hy(left)) - (hx - hx(above)))`, with the wave added at the source. Outside the grid
//! every field is 0. H is scaled so that its update has no coefficient, which makes `gain` the square of the
//! distance, in cells, that light travels in a step.

#[cfg(test)]
mod baseline;
mod diagnose;
mod dynamics;
mod files;
mod grid;
mod judge;
mod mistakes;
mod pictures;
mod scene;
mod screen;
#[cfg(test)]
mod tests;

use grid::FIELDS;
pub use pictures::colours;
use scene::Recipe;

use crate::figure::Figure;
use crate::formats::text::{counted, grouped};
use crate::{
    Access, Array, BadInput, BuiltIn, Dynamics, Element, Imported, Judgement, Kind, Observation, Precision,
    Problem, Settings, Signature, Tolerance, Value, Values, WorkUnit,
};

#[cfg(test)]
type Real = f32;

/// The lab.
#[derive(Debug)]
pub struct Fdtd;

/// The inputs that carry on where a call on `inputs` left `outputs`: its fields, and the wave from its next value.
pub fn resume(inputs: &Values, outputs: &Values) -> Values {
    let mut wave = inputs.array("wave").to_f64();
    let taken = inputs.count("steps") % wave.len().max(1);
    wave.rotate_left(taken);
    let wave = Array::of_reals(&wave, inputs.precision().unwrap_or(Precision::F64));
    let with_field = |next: Values, name| next.with(name, Value::Array(outputs.array(name).clone()));
    FIELDS.into_iter().fold(inputs.clone(), with_field).with("wave", Value::Array(wave))
}

impl Problem for Fdtd {
    fn signature(&self) -> Signature {
        let array = |access| Kind::Array { element: Element::Real, lanes: 1, access };
        let fields = FIELDS.map(|name| (name, array(Access::InOut)));
        let constants = ["keep", "gain", "wave"].map(|name| (name, array(Access::In)));
        let counts = ["source", "width", "height", "steps"].map(|name| (name, Kind::Count));
        Signature::new("simulate", &[&fields[..], &constants, &counts].concat())
            .with_length("wave_length", "wave")
    }

    fn validate(&self, recipe: &Settings) -> Result<(), BadInput> {
        Recipe::read(recipe).map(drop)
    }

    fn generate(&self, recipe: &Settings, precision: Precision, seed: u64) -> Result<Values, BadInput> {
        Ok(Recipe::read(recipe)?.generate(precision, seed))
    }

    fn import(&self, file: &[u8], options: &Settings, precision: Precision) -> Result<Imported, BadInput> {
        files::import(file, options, precision)
    }

    fn describe(&self, inputs: &Values) -> String {
        let [width, height] = ["width", "height"].map(|side| grouped(inputs.count(side) as u64));
        format!("{width} x {height} cells, {}", counted(inputs.count("steps"), "step", "steps"))
    }

    fn place(&self, inputs: &Values, array: &str, index: usize) -> String {
        let width = inputs.count("width");
        judge::place(array, index % width, index / width)
    }

    fn impulses(&self, like: &Values) -> Option<crate::Impulses> {
        let quiet =
            FIELDS.into_iter().chain(["wave"]).fold(like.clone(), |quiet, name| quiet.with_all(name, 0.0));
        let quiet = quiet.with("steps", Value::Count(1));
        Some(crate::Impulses {
            quiet,
            array: "ez".to_owned(),
            height: 1.0,
            words: "one step from a single 1 among zeros",
        })
    }

    fn unit(&self) -> WorkUnit {
        WorkUnit { size: "cells".to_owned(), work: "cell updates".to_owned() }
    }

    fn size(&self, inputs: &Values) -> f64 {
        inputs.array("ez").len() as f64
    }

    fn work(&self, inputs: &Values) -> f64 {
        self.size(inputs) * inputs.count("steps") as f64
    }

    fn dynamics(&self) -> Option<&dyn Dynamics> {
        Some(self)
    }
}

impl BuiltIn for Fdtd {
    fn baseline_source(&self) -> &str {
        include_str!("baseline.rs")
    }

    fn judge(&self, inputs: &Values, outputs: &Values, tolerance: &Tolerance, seed: u64) -> Judgement {
        judge::judge(inputs, outputs, tolerance, seed)
    }

    fn diagnose(&self, observed: &[Observation]) -> Vec<&'static str> {
        diagnose::diagnose(observed)
    }

    fn is_symptom(&self, diagnosis: &str) -> bool {
        diagnose::SYMPTOMS.contains(&diagnosis)
    }

    fn illustrate(&self, inputs: &Values, outputs: &Values, tolerance: &Tolerance) -> Vec<Figure> {
        pictures::figures(inputs, outputs, tolerance)
    }
}
