//! The method itself, in any precision, on the whole grid or on a window of it.

use std::ops::Range;

use crate::float::{DoubleDouble, Float, peak};
use crate::{Array, Precision, Value, Values, parallel};

/// The arrays that a solution updates.
pub(super) const FIELDS: [&str; 3] = ["ez", "hx", "hy"];
/// Fewer cells than this are not worth another thread.
const TASK_CELLS: usize = 1 << 16;

/// `ez`, `hx` and `hy`.
pub(super) type Fields<T = f64> = [Vec<T>; 3];

/// A rectangle of cells.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Window {
    pub columns: Range<usize>,
    pub rows: Range<usize>,
}

impl Window {
    pub fn whole(inputs: &Values) -> Self {
        Self { columns: 0..inputs.count("width"), rows: 0..inputs.count("height") }
    }

    pub fn cells(&self) -> usize {
        self.columns.len() * self.rows.len()
    }

    /// With `margin` more cells on each side, as far as `whole` has them.
    pub fn grown(&self, margin: usize, whole: &Self) -> Self {
        let grow = |own: &Range<usize>, all: &Range<usize>| {
            own.start.saturating_sub(margin)..all.end.min(own.end + margin)
        };
        Self { columns: grow(&self.columns, &whole.columns), rows: grow(&self.rows, &whole.rows) }
    }

    /// Where the grid's cell (x, y) lies among the window's, if it does.
    pub fn index(&self, x: usize, y: usize) -> Option<usize> {
        (self.columns.contains(&x) && self.rows.contains(&y))
            .then(|| (y - self.rows.start) * self.columns.len() + x - self.columns.start)
    }
}

/// One element of a floating-point array; NaN if there is none.
pub(super) fn element(array: &Array, index: usize) -> f64 {
    match array {
        Array::F32(numbers) => numbers.get(index).copied().map(f64::from),
        Array::F64(numbers) => numbers.get(index).copied(),
        _ => None,
    }
    .unwrap_or(f64::NAN)
}

/// The largest difference between two arrays.
pub(super) fn gap(a: &[f64], b: &[f64]) -> f64 {
    if a.len() == b.len() { peak(a.iter().zip(b).map(|(a, b)| a - b)) } else { f64::NAN }
}

pub(super) fn fields_of(values: &Values) -> Fields {
    FIELDS.map(|name| values.array(name).to_f64())
}

pub(super) fn values_of(fields: &Fields, precision: Precision) -> Values {
    let with_field = |values: Values, (name, field): (&str, &Vec<f64>)| {
        values.with(name, Value::Array(Array::of_reals(field, precision)))
    };
    FIELDS.into_iter().zip(fields).fold(Values::default(), with_field)
}

/// Ways to write a step that differ only in their roundings.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Form {
    Plain,
    Fused,
    /// Every sum from left to right, with no brackets.
    LeftToRight,
    /// Each of the four H multiplied by the gain.
    Distributed,
}

impl Form {
    pub const ALL: [Self; 4] = [Self::Plain, Self::Fused, Self::LeftToRight, Self::Distributed];
}

#[derive(Debug, Clone)]
pub(super) struct Grid<T = f64> {
    pub fields: Fields<T>,
    pub keep: Vec<T>,
    pub gain: Vec<T>,
    pub wave: Vec<f64>,
    /// A window may not hold it.
    pub source: Option<usize>,
    pub width: usize,
}

impl<T: Float> Grid<T> {
    /// The cells of `window`, as a grid of their own. After n steps, it is wrong within n cells of where it was cut.
    pub fn of(inputs: &Values, window: &Window) -> Self {
        let width = inputs.count("width");
        let source = inputs.count("source");
        let cut = |name: &str| {
            let array = inputs.array(name);
            let row = |y: usize| window.columns.clone().map(move |x| T::of(element(array, y * width + x)));
            window.rows.clone().flat_map(row).collect()
        };
        Self {
            fields: FIELDS.map(cut),
            keep: cut("keep"),
            gain: cut("gain"),
            wave: inputs.array("wave").to_f64(),
            source: window.index(source % width, source / width),
            width: window.columns.len(),
        }
    }

    fn step(&mut self, step: usize, form: Form) {
        let Self { fields: [ez, hx, hy], keep, gain, wave, source, width } = self;
        let width = *width;
        let zero = T::of(0.0);
        let task_rows = TASK_CELLS.div_ceil(width);
        let update_h = |y: usize, hx: &mut [T], hy: &mut [T]| {
            for (x, i) in (y * width..(y + 1) * width).enumerate() {
                let below = ez.get(i + width).copied().unwrap_or(zero);
                let right = if x + 1 < width { ez[i + 1] } else { zero };
                (hx[x], hy[x]) = match form {
                    Form::LeftToRight => (hx[x] - below + ez[i], hy[x] + right - ez[i]),
                    _ => (hx[x] - (below - ez[i]), hy[x] + (right - ez[i])),
                };
            }
        };
        let bands = hx.chunks_mut(task_rows * width).zip(hy.chunks_mut(task_rows * width));
        parallel::for_each(bands, |band, (hx, hy)| {
            let rows = hx.chunks_mut(width).zip(hy.chunks_mut(width));
            (band * task_rows..).zip(rows).for_each(|(y, (hx, hy))| update_h(y, hx, hy));
        });
        let update_e = |y: usize, ez: &mut [T]| {
            for (x, i) in (y * width..(y + 1) * width).enumerate() {
                let above = if y > 0 { hx[i - width] } else { zero };
                let left = if x > 0 { hy[i - 1] } else { zero };
                let kept = keep[i] * ez[x];
                let gain = gain[i];
                ez[x] = match form {
                    Form::Plain => kept + gain * ((hy[i] - left) - (hx[i] - above)),
                    Form::Fused => gain.fused((hy[i] - left) - (hx[i] - above), kept),
                    Form::LeftToRight => kept + gain * (hy[i] - left - hx[i] + above),
                    Form::Distributed => kept + gain * hy[i] - gain * left - gain * hx[i] + gain * above,
                };
            }
        };
        parallel::for_each(ez.chunks_mut(task_rows * width), |band, ez| {
            (band * task_rows..).zip(ez.chunks_mut(width)).for_each(|(y, ez)| update_e(y, ez));
        });
        if let Some(source) = *source {
            ez[source] = ez[source] + T::of(wave[step % wave.len()]);
        }
    }

    /// The fields after each of `steps`, which ascend.
    pub fn history(mut self, steps: &[usize], form: Form) -> Vec<Fields> {
        let mut done = 0;
        let until = |&until: &usize| {
            (done..until).for_each(|step| self.step(step, form));
            done = until;
            self.fields.each_ref().map(|field| field.iter().map(|value| value.to_f64()).collect())
        };
        steps.iter().map(until).collect()
    }
}

/// The fields of `window` after each of `steps`, in about twice the precision of the inputs.
pub(super) fn oracle(inputs: &Values, window: &Window, steps: &[usize]) -> Vec<Fields> {
    match inputs.precision() {
        Some(Precision::F32) => Grid::<f64>::of(inputs, window).history(steps, Form::Plain),
        _ => Grid::<DoubleDouble>::of(inputs, window).history(steps, Form::Plain),
    }
}

/// The right fields at the end of a call.
pub(super) fn truth(inputs: &Values, window: &Window) -> Fields {
    oracle(inputs, window, &[inputs.count("steps")]).pop().unwrap_or_default()
}

/// What an honest solution in the precision of the inputs has after each of `steps`.
pub(super) fn variant(inputs: &Values, steps: &[usize], form: Form) -> Vec<Fields> {
    let whole = Window::whole(inputs);
    match inputs.precision() {
        Some(Precision::F32) => Grid::<f32>::of(inputs, &whole).history(steps, form),
        _ => Grid::<f64>::of(inputs, &whole).history(steps, form),
    }
}
