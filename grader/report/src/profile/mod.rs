//! From the simulator's counters to one piece of advice for each kernel.

mod advice;
mod ranking;
pub mod ratios;

use parlab_cuda::{Counters, Estimate, KernelEstimate, KernelProfile, Limit, Limits, Occupancy};
use serde::{Deserialize, Serialize};

use crate::verdict::Verdict;

pub use advice::KernelAdvice;
pub use ranking::{RankedAdvice, rank};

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
    /// Why that has no estimate.
    pub note: Option<String>,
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
    /// What a card would take, and the input that this is for if it is not the one that was counted.
    pub estimate: Option<Estimate>,
    pub estimated_input: Option<String>,
    /// Whether only one block was counted, of a launch that was too large to run.
    pub is_of_one_block: bool,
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
    /// With an estimate, the changes that would save most time. The first is `advice`.
    pub ranked_advice: Vec<RankedAdvice>,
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
                ranked_advice: Vec::new(),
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
            estimate: None,
            estimated_input: None,
            is_of_one_block: false,
        }
    }

    /// Ranks the kernels and their advice by time.
    pub fn with_estimate(mut self, estimate: &Estimate, input: Option<String>) -> Self {
        (self.estimate, self.estimated_input) = (Some(estimate.clone()), input);
        for mut kernel in std::mem::take(&mut self.kernels) {
            // A launch too small to time says nothing of a larger one, and there the counters' advice stands.
            if let Some(own) = self.estimate_of(&kernel).filter(|own| own.bound_by != Limit::LaunchOverhead) {
                let is_minor = own.time.seconds < 0.1 * estimate.seconds;
                kernel.ranked_advice =
                    if is_minor { Vec::new() } else { rank(own, Some((&kernel.counted, &self.source))) };
                kernel.advice = kernel
                    .ranked_advice
                    .first()
                    .map_or_else(|| ranking::nothing(own, is_minor), |best| best.advice.clone());
            }
            self.kernels.push(kernel);
        }
        let place = |kernel: &ProfiledKernel| {
            estimate.kernels.iter().position(|own| own.name == kernel.counted.kernel.name)
        };
        self.kernels.sort_by_key(|kernel| place(kernel).unwrap_or(usize::MAX));
        self
    }

    pub fn estimate_of(&self, kernel: &ProfiledKernel) -> Option<&KernelEstimate> {
        let named =
            self.estimate.as_ref()?.kernels.iter().filter(|own| own.name == kernel.counted.kernel.name);
        named.min_by_key(|own| own.file != self.file_name)
    }
}
