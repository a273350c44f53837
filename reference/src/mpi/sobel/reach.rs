//! Which rows of the image reach each row of the answer, found with one bright pixel in each row in turn.

use super::generate::image;
use super::planes::Planes;
use crate::Precision;
use crate::mpi::{Fact, Probe};

const WIDTH: usize = 5;
const BRIGHT: u8 = 50;
/// So many rows in a row, shifted alike, are no accident of a seam.
const TELLING_ROWS: usize = 3;

/// For each row of the answer, the rows that change it: on one rank, and on several.
pub(super) struct Reach {
    alone: Vec<Vec<usize>>,
    shared: Vec<Vec<usize>>,
    ranks: usize,
}

fn measure(height: usize, ranks: usize, precision: Precision, probe: &mut Probe) -> Option<Vec<Vec<usize>>> {
    let mut answer = |bright: Option<usize>| {
        let mut pixels = vec![0; WIDTH * height];
        bright.iter().for_each(|y| pixels[y * WIDTH + WIDTH / 2] = BRIGHT);
        let inputs = image(pixels, WIDTH, ranks, precision);
        let outputs = probe(&inputs).ok()?.outputs;
        let Planes { magnitude, gradient, .. } = Planes::new(&inputs, &outputs);
        let bits =
            magnitude.iter().zip(&gradient).map(|(&length, &[gx, gy])| [length, gx, gy].map(f64::to_bits));
        Some(bits.collect::<Vec<_>>())
    };
    let dark = answer(None)?;
    let mut reach = vec![Vec::new(); height];
    for bright in 0..height {
        let lit = answer(Some(bright))?;
        for (sources, (lit, dark)) in reach.iter_mut().zip(lit.chunks(WIDTH).zip(dark.chunks(WIDTH))) {
            sources.extend((lit != dark).then_some(bright));
        }
    }
    Some(reach)
}

/// `row 4`, or `rows 4, 5 and 9`.
fn rows(numbers: &[usize]) -> String {
    let words: Vec<_> = numbers.iter().map(usize::to_string).collect();
    match &words[..] {
        [] => "no row".to_owned(),
        [only] => format!("row {only}"),
        [most @ .., last] => format!("rows {} and {last}", most.join(", ")),
    }
}

impl Reach {
    /// What several ranks do otherwise than one. With `is_uneven`, the seams are left alone, since rows that are out
    /// of place spoil them too.
    pub fn compare(
        height: usize,
        ranks: usize,
        precision: Precision,
        is_uneven: bool,
        probe: &mut Probe,
    ) -> Option<Vec<Fact>> {
        let alone = measure(height, 1, precision, probe)?;
        let reach = Self { alone, shared: measure(height, ranks, precision, probe)?, ranks };
        let dead: Vec<_> = reach.changed().filter(|&y| reach.shared[y].is_empty()).collect();
        Some(match reach.moved() {
            Some(fact) => vec![fact],
            None if !dead.is_empty() => Vec::from_iter(reach.left_out(&dead)),
            None if is_uneven => Vec::new(),
            None => reach.seams().into_iter().chain(reach.wraps()).collect(),
        })
    }

    fn changed(&self) -> impl Iterator<Item = usize> {
        (0..self.alone.len()).filter(|&y| self.alone[y] != self.shared[y])
    }

    fn moved(&self) -> Option<Fact> {
        let runs = |reach| <[_]>::windows(reach, TELLING_ROWS).enumerate();
        runs(&self.shared).find_map(|(y, run): (usize, &[Vec<usize>])| {
            let is_telling =
                run.iter().all(|sources| !sources.is_empty()) && *run != self.alone[y..][..TELLING_ROWS];
            let (from, _) = runs(&self.alone).find(|(_, own)| is_telling && *own == run)?;
            let (last, last_from) = (y + TELLING_ROWS - 1, from + TELLING_ROWS - 1);
            let words = format!("what belongs in rows {from} to {last_from} lands in rows {y} to {last}");
            Some(Fact::shown("strips-misplaced", words))
        })
    }

    /// Whole strips that never arrive are told apart by their values, and not here.
    fn left_out(&self, dead: &[usize]) -> Option<Fact> {
        let height = self.alone.len();
        let is_remainder = dead.iter().copied().eq(height - height % self.ranks..height);
        let is_a_strip = dead.windows(height / self.ranks).any(|run| run[run.len() - 1] - run[0] < run.len());
        let name = if is_remainder { "remainder-rows-lost" } else { "rows-left-out" };
        (!is_a_strip).then(|| Fact::shown(name, format!("no pixel has any effect on {}", rows(dead))))
    }

    fn is_wrapped(&self, y: usize) -> bool {
        let last = self.alone.len() - 1;
        let gained = self.shared[y].iter().filter(|source| !self.alone[y].contains(source));
        [0, last].contains(&y) && gained.eq([&(last - y)])
    }

    fn wraps(&self) -> Option<Fact> {
        let y = self.changed().find(|&y| self.is_wrapped(y))?;
        Some(Fact::shown("halo-wraps-round", self.describe(y)))
    }

    fn seams(&self) -> Option<Fact> {
        let changed: Vec<_> = self.changed().filter(|&y| !self.is_wrapped(y)).collect();
        let strip = self.alone.len() / self.ranks;
        if !changed.iter().all(|y| [0, strip - 1].contains(&(y % strip))) {
            return None;
        }
        let gains = |&&y: &&usize| self.shared[y].iter().any(|source| !self.alone[y].contains(source));
        // A row that lacks its neighbour in another strip, and nothing else.
        let lacks_halo = |&y: &usize| {
            let lost = self.alone[y].iter().filter(|source| !self.shared[y].contains(source));
            lost.clone().all(|source| source / strip != y / strip)
        };
        match changed.iter().find(gains) {
            Some(&y) => Some(Fact::shown("wrong-halo", self.describe(y))),
            None if changed.iter().all(lacks_halo) => {
                changed.first().map(|&y| Fact::shown("missing-halo", self.describe(y)))
            }
            None => None,
        }
    }

    fn describe(&self, y: usize) -> String {
        let (shared, alone) = (rows(&self.shared[y]), rows(&self.alone[y]));
        format!("row {y} is computed from {shared}, where one rank uses {alone}")
    }
}
