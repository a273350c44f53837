//! A profile as a section of a page, which `profile.html` lays out.

use minijinja::{Value, context};
use parlab_cuda::WarpSample;

use super::listing::{self, HEADINGS, LEGEND};
use super::{Profile, ProfiledKernel, warp_picture};
use crate::error::Result;
use crate::report::html;

/// Pictures for one kernel.
const MAX_PICTURES: usize = 4;

/// A page of profiles, each under its title.
pub fn page(profiles: &[(String, &Profile)]) -> Result<String> {
    let profiles: Vec<_> = profiles.iter().map(|(title, profile)| (title, profile.page_values())).collect();
    html::render(include_str!("profiles.html"), context! { profiles })
}

impl Profile {
    /// What `profile.html` shows: the listing, with pictures of the addresses that single warps touched.
    pub fn page_values(&self) -> Value {
        let kernel = |kernel: &ProfiledKernel| {
            let pictures =
                pictured(kernel).into_iter().map(|(line, sample)| warp_picture::draw(line, sample));
            context! {
                name => kernel.counted.kernel.name,
                launches => kernel.launches(),
                facts => kernel.facts(),
                rows => listing::rows(kernel, &self.source),
                advised => kernel.advice.line,
                pictures => pictures.collect::<Vec<_>>(),
            }
        };
        context! {
            kernels => self.kernels.iter().map(kernel).collect::<Vec<_>>(),
            legend => HEADINGS.into_iter().zip(LEGEND).collect::<Vec<_>>(),
            caveat => self.caveat(),
        }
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
