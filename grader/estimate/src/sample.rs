//! Choosing and recording the blocks that stand for a launch.

use parlab_sim::recording::{Abridgement, Recording, Step};
use parlab_sim::{Error, Sampler};

/// The effort for the first launch of a kernel.
pub(crate) const EFFORT: u64 = 3_000_000;
/// Blocks that are alike are not sampled beyond the first number, nor any beyond the second.
const USUAL_BLOCKS: usize = 96;
const MOST_BLOCKS: usize = 1024;
const FEWEST_BLOCKS: usize = 3;
/// The standard error of the mean block that is good enough.
const PRECISION: f64 = 0.02;
/// The blocks whose neighbours are recorded too. Four in a row meet every place in a sector's period.
const PROBES: u64 = 4;
/// Any card's cache holds a launch this small, so what its blocks share does not matter.
const TINY_BYTES: u64 = 4 << 20;
/// What a recording costs beyond its instructions, for each warp and for each new pattern of addresses.
const EFFORT_OF_A_WARP: u64 = 32;
const EFFORT_OF_A_PATTERN: u64 = 64;

const fn abridgement(iterations: u32, places: u32, ignores_early_exits: bool, effort: u64) -> Abridgement {
    Abridgement { iterations, places, ignores_early_exits, effort }
}

/// Each is tried if a block is too long for the one before.
const ABRIDGEMENTS: [Abridgement; 5] = [
    abridgement(128, 4, false, 200_000),
    abridgement(32, 4, false, 300_000),
    abridgement(8, 4, false, 400_000),
    abridgement(4, 1, false, 4_000_000),
    abridgement(4, 1, true, 8_000_000),
];

#[derive(Default)]
pub(crate) struct Sample {
    /// From all over the grid; every block, if it is small.
    pub spread: Vec<Recording>,
    /// The first block and the last, unless those are among the others.
    pub ends: Vec<Recording>,
    /// Some blocks, each with its neighbour along each axis.
    pub probes: Vec<(Recording, Vec<(usize, Recording)>)>,
    pub effort: u64,
    /// Whether a loop that may end early was taken to run to its count.
    pub assumes_counts: bool,
}

/// Why a launch has no estimate.
#[derive(Debug, thiserror::Error)]
pub enum NoEstimate {
    #[error(transparent)]
    Simulator(#[from] Error),
    #[error(
        "a block runs for millions of instructions in a loop whose length cannot be told beforehand; try a smaller input"
    )]
    TooLong,
}

struct Recorder<'a> {
    sampler: &'a Sampler<'a>,
    level: usize,
    effort: u64,
}

impl Recorder<'_> {
    fn record(&mut self, [x, y, z]: [u64; 3]) -> Result<Recording, NoEstimate> {
        let [width, height, _] = self.sampler.launch().grid.map(u64::from);
        loop {
            let abridgement = *ABRIDGEMENTS.get(self.level).ok_or(NoEstimate::TooLong)?;
            let recording = self.sampler.record((z * height + y) * width + x, abridgement)?;
            if recording.is_complete {
                self.effort += effort_of(&recording);
                return Ok(recording);
            }
            self.level += 1;
        }
    }
}

fn effort_of(recording: &Recording) -> u64 {
    recording.effort
        + EFFORT_OF_A_WARP * recording.warps.len() as u64
        + EFFORT_OF_A_PATTERN * recording.patterns.len() as u64
}

/// The most that it can have touched.
fn bytes_of(recording: &Recording) -> u64 {
    let bytes = |step: &Step| match step {
        Step::Request(request) => u64::from(request.bytes) * 32,
        Step::Skip { .. } => TINY_BYTES,
        Step::Enter { .. } => 0,
    };
    recording.warps.iter().flatten().map(bytes).sum()
}

impl Sample {
    /// It spends about `allowance`, or what a few blocks cost if that is more.
    pub fn take(sampler: &Sampler, allowance: u64) -> Result<Self, NoEstimate> {
        let grid = sampler.launch().grid.map(u64::from);
        let blocks: u64 = grid.iter().product();
        let mut recorder = Recorder { sampler, level: 0, effort: 0 };
        let mut sample = Self::default();
        let middle = recorder.record(grid.map(|side| side / 2))?;
        let affordable = allowance / effort_of(&middle);
        let is_tiny = bytes_of(&middle).saturating_mul(blocks) < TINY_BYTES;
        let (mut first, mut turn) = (Some(middle), 0);
        while blocks > 1 && !is_tiny && turn < (affordable / 16).clamp(1, PROBES) {
            let place = grid.map(|side| (side / 2 + turn) % side);
            let own = first.take().map_or_else(|| recorder.record(place), Ok)?;
            let mut neighbours = Vec::new();
            for axis in (0..3).filter(|&axis| grid[axis] > 1) {
                let mut next = place;
                next[axis] = place[axis].checked_sub(1).unwrap_or(1);
                neighbours.push((axis, recorder.record(next)?));
            }
            sample.probes.push((own, neighbours));
            turn += 1;
        }
        if let Some(only) = first.filter(|_| blocks == 1) {
            sample.spread.push(only);
        } else if blocks <= affordable.clamp(FEWEST_BLOCKS as u64, USUAL_BLOCKS as u64) {
            let place = |block| [block % grid[0], block / grid[0] % grid[1], block / grid[0] / grid[1]];
            sample.spread =
                (0..blocks).map(|block| recorder.record(place(block))).collect::<Result<_, _>>()?;
        } else {
            sample.ends = vec![recorder.record([0; 3])?, recorder.record(grid.map(|side| side - 1))?];
            while sample.spread.len() < FEWEST_BLOCKS
                || recorder.effort < allowance && !sample.is_enough(blocks)
            {
                sample.spread.push(recorder.record(spread(grid, sample.spread.len()))?);
            }
        }
        sample.effort = recorder.effort;
        sample.assumes_counts = ABRIDGEMENTS[recorder.level].ignores_early_exits;
        Ok(sample)
    }

    fn is_enough(&self, blocks: u64) -> bool {
        let count = self.spread.len() as f64;
        let mean =
            |power| self.spread.iter().map(|block| (block.effort as f64).powi(power)).sum::<f64>() / count;
        let is_precise = || (mean(2) - mean(1).powi(2)) / count <= (PRECISION * mean(1)).powi(2);
        self.spread.len() as u64 >= blocks.min(MOST_BLOCKS as u64)
            || self.spread.len() >= USUAL_BLOCKS && is_precise()
    }
}

/// Points that cover the grid evenly, however many are taken: steps of irrational shares of each side.
fn spread(grid: [u64; 3], index: usize) -> [u64; 3] {
    const STEPS: [f64; 3] = [0.618_033_988_749_895, 0.414_213_562_373_095, 0.732_050_807_568_877];
    std::array::from_fn(|axis| ((0.5 + STEPS[axis] * index as f64).fract() * grid[axis] as f64) as u64)
}
