//! The quickest way to run blocks that are not checked: a group of up to 1,024 threads does each operation at once.
//!
//! That shares the cost of an operation among 32 warps, and most indices and addresses are worked out once for the
//! whole group. Nothing here reports a fault. A group that meets one, or anything else that is unusual, is declined:
//! its writes are dropped, and its blocks run warp by warp. So a method that returns `None` declines.

mod access;
mod affine;
mod group;
mod locate;
mod mask;
mod shape;
mod values;
mod warps;
mod writes;

use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::Setup;
use crate::memory::Global;
use group::Group;
pub(super) use shape::Shape;
use writes::Writes;

/// Groups that run side by side against memory that does not change, and then commit in their order.
const WAVE_GROUPS: u64 = 128;
/// What the writes of one wave may take up.
const WAVE_BYTES: usize = 512 << 20;

pub(super) struct Lockstep<'a> {
    setup: &'a Setup<'a>,
    shape: &'a Shape,
    /// One for each core.
    groups: Vec<Group<'a>>,
    jobs: Vec<Job>,
}

#[derive(Default)]
struct Job {
    blocks: Range<u64>,
    writes: Writes,
    instructions: u64,
}

/// What became of a wave.
pub(super) struct Wave {
    /// The blocks at its end that have not run. The next wave starts after them.
    pub declined: Range<u64>,
    pub instructions: u64,
}

impl<'a> Lockstep<'a> {
    pub fn new(setup: &'a Setup<'a>, shape: &'a Shape) -> Self {
        let cores = setup.blocks().div_ceil(shape.blocks).min(rayon::current_num_threads() as u64);
        Self {
            setup,
            shape,
            groups: (0..cores).map(|_| Group::new(setup, shape)).collect(),
            jobs: Vec::new(),
        }
    }

    /// Runs some blocks, from number `first` on.
    pub fn run_wave(&mut self, global: &mut Global, first: u64) -> Wave {
        let width = u64::from(self.setup.launch.grid[0]);
        let row_end = |block: u64| (block / width + 1) * width;
        let rest = first..row_end(first);
        if rest.end - first > WAVE_GROUPS * self.shape.blocks && self.groups[0].does_nothing(&rest) {
            return Wave { declined: rest.end..rest.end, instructions: 0 };
        }
        let (mut count, mut end) = (0, first);
        while count < WAVE_GROUPS as usize && end < self.setup.blocks() {
            if count == self.jobs.len() {
                self.jobs.push(Job::default());
            }
            self.jobs[count].blocks = end..row_end(end).min(end + self.shape.blocks);
            (count, end) = (count + 1, self.jobs[count].blocks.end);
        }
        let done = self.run_side_by_side(global, count);
        let mut wave = Wave { declined: first..end, instructions: 0 };
        for job in &self.jobs[..done] {
            job.writes.commit(global);
            wave.declined.start = job.blocks.end;
            wave.instructions += job.instructions;
        }
        wave
    }

    /// Runs the first `count` jobs, and returns how many of them come before any that is declined.
    fn run_side_by_side(&mut self, global: &Global, count: usize) -> usize {
        let done = AtomicUsize::new(count);
        let queue = Mutex::new(self.jobs[..count].iter_mut().enumerate());
        let work = |group: &mut Group| {
            while let Some((position, job)) = queue.lock().ok().and_then(|mut queue| queue.next())
                && position < done.load(Ordering::Relaxed)
            {
                job.writes.clear(WAVE_BYTES / count);
                match group.run(global, &job.blocks, &mut job.writes) {
                    Some(instructions) => job.instructions = instructions,
                    None => _ = done.fetch_min(position, Ordering::Relaxed),
                }
            }
        };
        let (own, others) = self.groups.split_at_mut(1);
        rayon::in_place_scope(|scope| {
            others.iter_mut().take(count - 1).for_each(|group| scope.spawn(|_| work(group)));
            work(&mut own[0]);
        });
        done.into_inner()
    }
}
