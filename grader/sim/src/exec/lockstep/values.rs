//! A group's registers. Each is affine, or one row that every warp shares, or a row for each warp.

use super::affine::{Affine, Corner};
use super::mask::Active;
use super::shape::Shape;
use crate::alu::{AluFunction, Compute, LANES, Row, vectorised};
use crate::exec::setup::Setup;
use crate::program::{Input, Register};

/// The rows of one value.
#[derive(Clone, Default)]
pub(super) struct Rows {
    pub rows: Vec<Row>,
    /// True if the first stands for them all.
    pub repeats: bool,
}

impl Rows {
    /// Readies it to be filled.
    #[inline(always)]
    pub fn prepare(&mut self, shape: &Shape, repeats: bool) -> &mut [Row] {
        let count = if repeats { 1 } else { shape.warps() };
        if self.rows.len() < count {
            self.grow(count);
        }
        self.repeats = repeats;
        &mut self.rows
    }

    #[cold]
    fn grow(&mut self, count: usize) {
        self.rows.resize(count, Row::default());
    }

    #[inline(always)]
    pub fn of(&self, warp: usize) -> &Row {
        &self.rows[if self.repeats { 0 } else { warp }]
    }
}

#[derive(Clone, Default)]
struct Value {
    affine: Option<Affine>,
    rows: Rows,
    /// False if it is affine and nothing has needed its rows.
    has_rows: bool,
}

pub(super) struct Values<'a> {
    shape: &'a Shape,
    all: Vec<Value>,
    /// Of the threads in hand.
    pub corner: Corner,
    spare: Rows,
    scalars: Box<[Row; 4]>,
}

impl<'a> Values<'a> {
    pub fn new(setup: &Setup, shape: &'a Shape) -> Self {
        let mut all = vec![Value::default(); setup.program.register_count];
        for (value, &input) in all.iter_mut().zip(&setup.program.inputs) {
            match input {
                Input::ThreadIndex(axis) => {
                    value.affine = Some(Affine::along(axis, 0, setup.launch.block[axis].into()));
                }
                Input::Lane | Input::Warp | Input::LaneMask(_) => {
                    let rows = value.rows.prepare(shape, false);
                    for thread in 0..shape.warps() * LANES {
                        rows[thread / LANES].set(thread % LANES, setup.input(input, 0, thread as u32));
                    }
                    value.has_rows = true;
                }
                _ => value.affine = Some(Affine::uniform(setup.input(input, 0, 0))),
            }
        }
        Self { shape, all, corner: Corner::default(), spare: Rows::default(), scalars: Box::default() }
    }

    /// Readies it for `count` blocks of one row. Nothing that other blocks left may show.
    pub fn reset(&mut self, setup: &Setup, first: u64, count: u64) {
        let ([x, y, z], index) = (setup.launch.block, setup.block_index(first));
        self.corner = [x - 1, y - 1, z - 1, count as u32 - 1];
        for (register, input) in (0..).zip(&setup.program.inputs) {
            if let Input::BlockIndex(axis) = *input {
                self.replace(
                    register,
                    Affine::along(3, index[axis].into(), if axis == 0 { count } else { 1 }),
                );
            }
        }
        for routine in &setup.program.routines {
            routine.lasting.clone().for_each(|register| self.replace(register, Affine::default()));
        }
    }

    #[inline(always)]
    pub fn affine(&self, register: Register) -> Option<Affine> {
        self.all[register as usize].affine
    }

    /// Sets a register in every thread.
    #[inline(always)]
    pub fn replace(&mut self, register: Register, affine: Affine) {
        let value = &mut self.all[register as usize];
        (value.affine, value.has_rows) = (Some(affine), false);
    }

    /// Comes before [`Self::rows`].
    #[inline(always)]
    pub fn spell_out(&mut self, register: Register) {
        if !self.all[register as usize].has_rows {
            self.make_rows(register);
        }
    }

    fn make_rows(&mut self, register: Register) {
        let value = &mut self.all[register as usize];
        spell_out(self.shape, value.affine.unwrap_or_default(), &mut value.rows);
        value.has_rows = true;
    }

    #[inline(always)]
    pub fn rows(&self, register: Register) -> &Rows {
        &self.all[register as usize].rows
    }

    #[inline(always)]
    fn can_replace(&self, register: Register, active: &Active) -> bool {
        active.is_everyone || self.shape.is_brief[register as usize]
    }

    /// Sets a register in the active threads.
    #[inline(always)]
    pub fn set(&mut self, register: Register, affine: Affine, active: &Active) {
        if self.can_replace(register, active) {
            self.replace(register, affine);
        } else if self.affine(register) != Some(affine) {
            let mut rows = std::mem::take(&mut self.spare);
            spell_out(self.shape, affine, &mut rows);
            self.merge(register, &rows, active, true);
            self.spare = rows;
        }
    }

    /// The same from `rows`, which is left with junk. The high halves count only if `wide`.
    #[inline(always)]
    pub fn set_rows(&mut self, register: Register, rows: &mut Rows, active: &Active, wide: bool) {
        if !self.can_replace(register, active) {
            return self.merge(register, rows, active, wide);
        }
        let value = &mut self.all[register as usize];
        std::mem::swap(&mut value.rows, rows);
        (value.affine, value.has_rows) = (None, true);
    }

    fn merge(&mut self, register: Register, source: &Rows, active: &Active, wide: bool) {
        self.spell_out(register);
        let value = &mut self.all[register as usize];
        let repeated = value.rows.repeats;
        let rows = value.rows.prepare(self.shape, false);
        if repeated && let [first, others @ ..] = rows {
            others.fill(first.clone());
        }
        vectorised(
            #[inline(always)]
            || {
                for (warp, mask) in active.each() {
                    rows[warp].merge(source.of(warp), mask, wide);
                }
            },
        );
        value.affine = None;
    }

    pub fn copy(&mut self, to: Register, from: Register, active: &Active, wide: bool) {
        if let Some(affine) = self.affine(from) {
            return self.set(to, affine, active);
        }
        let (mut copy, source) = (std::mem::take(&mut self.spare), self.rows(from));
        let rows = copy.prepare(self.shape, source.repeats);
        if source.repeats {
            rows[0].merge(source.of(0), u32::MAX, wide);
        } else {
            active.each().for_each(|(warp, _)| rows[warp].merge(source.of(warp), u32::MAX, wide));
        }
        self.set_rows(to, &mut copy, active, wide);
        self.spare = copy;
    }

    /// The result of an operation, if it is affine.
    #[inline(always)]
    pub fn evaluate(&mut self, [a, b, c]: [Register; 3], function: &AluFunction) -> Option<Affine> {
        let operands = [self.affine(a)?, self.affine(b)?, self.affine(c)?];
        if let Some(meaning) = function.meaning
            && let Some(result) = Affine::result(meaning, operands, &self.corner)
        {
            return Some(result);
        }
        let [result, inputs @ ..] = &mut *self.scalars;
        for (row, operand) in inputs.iter_mut().zip(operands) {
            row.set(0, operand.as_uniform()?);
        }
        (function.compute.run)(result, &inputs[0], &inputs[1], &inputs[2], 1);
        Some(Affine::uniform(if function.result_bits > 32 { result.get(0) } else { result.low[0].into() }))
    }

    #[inline(always)]
    pub fn compute(&mut self, to: Register, from: [Register; 3], function: &AluFunction, active: &Active) {
        if let Some(affine) = self.evaluate(from, function) {
            return self.set(to, affine, active);
        }
        from.iter().for_each(|&register| self.spell_out(register));
        let mut result = std::mem::take(&mut self.spare);
        let (a, b, c, run) =
            (self.rows(from[0]), self.rows(from[1]), self.rows(from[2]), &*function.compute.run);
        if a.repeats && b.repeats && c.repeats {
            run(&mut result.prepare(self.shape, true)[0], a.of(0), b.of(0), c.of(0), active.lanes);
        } else {
            let rows = result.prepare(self.shape, false);
            each_warp(rows, [a, b, c], active, &function.compute);
        }
        self.set_rows(to, &mut result, active, function.result_bits > 32);
        self.spare = result;
    }
}

/// This loop is most of the work, and apart from the others it keeps its variables in registers.
#[inline(never)]
fn each_warp(results: &mut [Row], inputs: [&Rows; 3], active: &Active, compute: &Compute) {
    let [(a, in_a), (b, in_b), (c, in_c)] =
        inputs.map(|input| (&input.rows[..], if input.repeats { 0 } else { usize::MAX }));
    let run = &*compute.run;
    for (warp, (result, &mask)) in results.iter_mut().zip(&active.mask).enumerate() {
        if mask != 0 {
            run(result, &a[warp & in_a], &b[warp & in_b], &c[warp & in_c], mask);
        }
    }
}

fn spell_out(shape: &Shape, value: Affine, rows: &mut Rows) {
    let repeats = shape.repeats(value);
    let rows = &mut rows.prepare(shape, repeats)[..if repeats { 1 } else { shape.warps() }];
    vectorised(
        #[inline(always)]
        || {
            for (warp, row) in rows.iter_mut().enumerate() {
                shape.spell_out(value, warp, row);
            }
        },
    );
}
