//! How a launch's blocks are put into groups.

use super::affine::{AXES, Affine};
use crate::alu::{LANES, Row};
use crate::exec::setup::Setup;
use crate::limits::MAX_BLOCK_THREADS;
use crate::program::{Input, OpKind, RuntimeValue};

pub(crate) struct Shape {
    /// The blocks of a full group, which are neighbours in one row of the grid.
    pub blocks: u64,
    /// For each warp of a full group, each lane's place along each axis.
    coordinates: Vec<[[i32; LANES]; AXES]>,
    /// For each axis, whether all warps have the same places.
    repeats: [bool; AXES],
    /// For each register, whether it dies within its basic block, so that other lanes have nothing in it.
    pub is_brief: Vec<bool>,
}

impl Shape {
    pub fn of(setup: &Setup) -> Self {
        let (program, threads) = (setup.program, setup.threads);
        let blocks = if needs_own_group(setup) { 1 } else { blocks_in_group(threads) };
        let blocks = blocks.min(setup.launch.grid[0]);
        let mut coordinates = vec![[[0; LANES]; AXES]; (blocks * threads).div_ceil(LANES as u32) as usize];
        for thread in 0..coordinates.len() * LANES {
            let [x, y, z] = setup.thread_index(thread as u32 % threads);
            for (axis, place) in [x, y, z, thread as u32 / threads].into_iter().enumerate() {
                coordinates[thread / LANES][axis][thread % LANES] = place as i32;
            }
        }
        let repeats =
            std::array::from_fn(|axis| coordinates.iter().all(|warp| warp[axis] == coordinates[0][axis]));
        let mut is_brief = vec![true; program.register_count];
        for routine in &program.routines {
            is_brief[routine.lasting.start as usize..routine.lasting.end as usize].fill(false);
        }
        Self { blocks: blocks.into(), coordinates, repeats, is_brief }
    }

    #[inline]
    pub fn warps(&self) -> usize {
        self.coordinates.len()
    }

    /// Whether every warp has the same row of `value`.
    #[inline]
    pub(super) fn repeats(&self, value: Affine) -> bool {
        value.strides.iter().zip(self.repeats).all(|(&stride, repeats)| stride == 0 || repeats)
    }

    /// Fills `row` with what `value` is in one warp.
    #[inline(always)]
    pub(super) fn spell_out(&self, value: Affine, warp: usize, row: &mut Row) {
        if let Some(value) = value.as_uniform() {
            return *row = Row::splat(value);
        }
        let mut sums = [value.base; LANES];
        for (&stride, places) in value.strides.iter().zip(&self.coordinates[warp]) {
            if stride != 0 {
                for lane in 0..LANES {
                    sums[lane] = sums[lane].wrapping_add_signed(i64::from(stride) * i64::from(places[lane]));
                }
            }
        }
        for (lane, &sum) in sums.iter().enumerate() {
            row.set(lane, sum);
        }
    }
}

/// Whether a block has anything of its own: shared memory, barriers, or warps that the kernel can tell apart.
fn needs_own_group(setup: &Setup) -> bool {
    let program = setup.program;
    let meets = |kind: &OpKind| {
        matches!(
            kind,
            OpKind::Barrier(_)
                | OpKind::Collective(_)
                | OpKind::ReadRuntimeValue { what: RuntimeValue::ActiveLanes, .. }
        )
    };
    !program.shared.is_empty()
        || program.ops.iter().any(|op| meets(&op.kind))
        || program.inputs.iter().any(|input| matches!(input, Input::Lane | Input::Warp | Input::LaneMask(_)))
}

/// As many as fit, and if possible a number that fills the last warp.
fn blocks_in_group(threads: u32) -> u32 {
    let most = MAX_BLOCK_THREADS / threads;
    (1..=most).rev().find(|blocks| (blocks * threads).is_multiple_of(LANES as u32)).unwrap_or(most)
}
