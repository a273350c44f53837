//! From the simulator's counters to a listing, advice and pictures. Nothing here is a time.

mod advice;
mod html;
mod listing;
mod warp_picture;

use parlab_cuda::{Counters, KernelProfile, Limiter, Limits, Occupancy};
use serde::{Deserialize, Serialize};

use crate::terminal::Text;
use crate::words::counted;
pub use advice::Advice;
pub use html::page;

const SECTOR_BYTES: u64 = 32;

/// What the kernels of one source file did.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Profile {
    /// The source's name.
    pub file_name: String,
    /// Its text.
    pub source: String,
    /// The compiler whose code was counted. Counts from different compilers are not comparable.
    pub compiler: String,
    /// The counters of all kernels together.
    pub totals: Counters,
    /// Each kernel that ran, the one with the most instructions first.
    pub kernels: Vec<ProfiledKernel>,
}

/// One kernel's counters and what follows from them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ProfiledKernel {
    /// Its signature, its resources and its counters.
    pub counted: KernelProfile,
    /// Its occupancy on the simulated card.
    pub occupancy: Occupancy,
    /// The one change most worth making.
    pub advice: Advice,
}

impl Profile {
    /// Interprets the counters of a source's kernels.
    pub fn new(file_name: &str, source: &str, compiler: &str, counted: Vec<KernelProfile>) -> Self {
        let mut totals = Counters::default();
        counted.iter().for_each(|kernel| totals += &kernel.totals);
        let interpret = |counted: KernelProfile| {
            let occupancy = Occupancy::of(&counted.kernel.resources, &counted.shape, &Limits::H100);
            ProfiledKernel {
                advice: advice::advise(&counted, &totals, &occupancy, source),
                occupancy,
                counted,
            }
        };
        let mut kernels: Vec<_> = counted.into_iter().map(interpret).collect();
        kernels.sort_by_key(|kernel| std::cmp::Reverse(kernel.counted.totals.warp_instructions));
        Self {
            file_name: file_name.into(),
            source: source.into(),
            compiler: compiler.into(),
            totals,
            kernels,
        }
    }

    /// The annotated source, for a terminal.
    pub fn write_listing(&self, text: &mut Text) {
        listing::write(self, text);
    }

    fn caveat(&self) -> String {
        format!("These are counts from the simulator, of code by {}. They are not times.", self.compiler)
    }
}

impl ProfiledKernel {
    /// Such as "2 launches, the largest 16 blocks of 256 threads".
    fn launches(&self) -> String {
        let extent = |[x, y, z]: [u32; 3], noun| match (y, z) {
            (1, 1) => counted(x as usize, noun, &format!("{noun}s")),
            (_, 1) => format!("{x} x {y} {noun}s"),
            _ => format!("{x} x {y} x {z} {noun}s"),
        };
        let shape = &self.counted.shape;
        let shape = format!("{} of {}", extent(shape.grid, "block"), extent(shape.block, "thread"));
        match self.counted.launches {
            1 => shape,
            launches => format!("{launches} launches, the largest {shape}"),
        }
    }

    /// Registers, shared memory, occupancy and the advice, as (label, text).
    fn facts(&self) -> [(&'static str, String); 4] {
        let resources = &self.counted.kernel.resources;
        let registers = match (resources.registers, resources.local_bytes) {
            (None, _) => "unknown: clang does not assign them".to_owned(),
            (Some(count), 0) => format!("{count} a thread"),
            (Some(count), local) => format!("{count} a thread, and {local} bytes of local memory"),
        };
        let shared = u64::from(resources.static_shared_bytes) + u64::from(self.counted.shape.shared_bytes);
        let Occupancy { warps, most_warps, limited_by, .. } = self.occupancy;
        let limit = match limited_by {
            _ if warps == most_warps => "",
            Limiter::Threads | Limiter::Blocks => ", limited by the block's size",
            Limiter::Registers => ", limited by registers",
            Limiter::SharedMemory => ", limited by shared memory",
        };
        let share = percent(self.occupancy.share());
        [
            ("Registers", registers),
            (
                "Shared memory",
                if shared == 0 { "none".to_owned() } else { format!("{shared} bytes a block") },
            ),
            (
                "Occupancy",
                format!("{share}: {warps} of {most_warps} warps on a multiprocessor of an H100{limit}"),
            ),
            ("Most worth changing", self.advice.text.clone()),
        ]
    }
}

fn percent(share: f64) -> String {
    format!("{:.0}%", share * 100.0)
}

/// A quotient of counts, which is 0 where there is nothing to divide by.
fn ratio(part: u64, whole: u64) -> f64 {
    if whole == 0 { 0.0 } else { part as f64 / whole as f64 }
}

/// An average with one decimal, unless that is 0.
fn average(sum: u64, count: u64) -> String {
    let text = format!("{:.1}", ratio(sum, count));
    text.strip_suffix(".0").unwrap_or(&text).to_owned()
}
