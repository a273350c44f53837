//! From the simulator's counters to one piece of advice for each kernel. Nothing here is a time.

mod advice;
pub mod ratios;

use parlab_cuda::{Counters, KernelProfile, Limits, Occupancy};
use serde::{Deserialize, Serialize};

use crate::verdict::Verdict;

pub use advice::KernelAdvice;

/// One lab's entry in the document of `parlab profile`.
#[derive(Clone, Debug, Serialize)]
pub struct LabProfile {
    pub lab: String,
    pub solution: String,
    pub case: String,
    /// Of that case alone. Only a kernel that passes it is profiled.
    pub verdict: Verdict,
    pub message: String,
    pub profile: Option<Profile>,
}

impl LabProfile {
    pub fn title(&self) -> String {
        format!("{} ({}), case {}", self.lab, self.solution, self.case)
    }
}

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
    pub advice: KernelAdvice,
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
}
