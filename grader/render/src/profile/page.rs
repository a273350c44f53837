//! A profile as a section of a page, which `profile.html` lays out.

use minijinja::{Value, context};
use parlab_base::error::Result;
use parlab_cuda::{Finding, WarpSample};
use parlab_report::profile::{Profile, ProfiledKernel};

use super::{facts, listing, warp_picture};
use crate::html;

/// Pictures for one kernel.
const MAX_PICTURES: usize = 4;

/// A page of profiles, after any `cautions`. Each has a title, and the case that was counted if it is a lab's.
pub fn page(profiles: &[(String, Option<&str>, &Profile)], cautions: &[Finding]) -> Result<String> {
    let profiles: Vec<_> =
        profiles.iter().map(|(title, case, profile)| (title, case, page_values(profile))).collect();
    html::render(include_str!("profiles.html"), context! { profiles, cautions })
}

/// What `profile.html` shows: the listing, with pictures of the addresses that single warps touched.
pub fn page_values(profile: &Profile) -> Value {
    let kernel = |kernel: &ProfiledKernel| {
        let pictures = pictured(kernel).into_iter().map(|(line, sample)| warp_picture::draw(line, sample));
        context! {
            name => kernel.counted.kernel.name,
            launches => facts::launches(kernel),
            facts => facts::facts(profile, kernel),
            rows => listing::rows(profile, kernel),
            advised => kernel.advice.line,
            pictures => pictures.collect::<Vec<_>>(),
        }
    };
    context! {
        kernels => profile.kernels.iter().map(kernel).collect::<Vec<_>>(),
        legend => listing::legend(profile),
        estimated_input => profile.estimated_input,
        time => facts::time(profile),
        caveat => facts::caveat(profile),
    }
}

/// The most wasteful requests, and among equals those of the busiest lines, in the order of the source.
fn pictured(kernel: &ProfiledKernel) -> Vec<(u32, &WarpSample)> {
    let lines = kernel.counted.lines.iter();
    let mut samples: Vec<_> =
        lines.flat_map(|line| line.samples.iter().map(move |sample| (line, sample))).collect();
    samples.sort_by_key(|(line, sample)| {
        std::cmp::Reverse((sample.cost.saturating_sub(sample.ideal_cost), line.counters.warp_instructions))
    });
    samples.truncate(MAX_PICTURES);
    samples.sort_by_key(|(line, _)| line.line);
    samples.into_iter().map(|(line, sample)| (line.line, sample)).collect()
}
