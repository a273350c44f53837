//! `bench/bench.toml`: a lab's workloads and peers. `docs/performance.md` describes the keys.

use std::collections::BTreeMap;
use std::path::Path;

use parlab_base::error::{Error, Result};
use parlab_base::{os, toml_file};
use parlab_compile::AVX512;
use parlab_lab::layout::{self, BENCH};
use parlab_lab::manifest::Recipe;
use parlab_lab::{Lab, Track};
use parlab_reference::{BadInput, Precision};
use serde::Deserialize;

const FORMAT: u32 = 1;

#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Plan {
    #[serde(rename = "format")]
    _format: u32,
    /// Without it there is no roofline.
    pub flops_per_work: Option<f64>,
    /// For a lab whose rungs differ in their traffic: the numbers that each moves to and from memory.
    #[serde(default)]
    pub reals_per_work: BTreeMap<String, f64>,
    #[serde(default, rename = "workload")]
    workloads: Vec<Workload>,
    #[serde(default, rename = "peer")]
    peers: Vec<PeerPlan>,
}

/// An input on which every candidate is timed.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Workload {
    track: Track,
    pub input: Recipe,
    precision: Option<Precision>,
    /// It runs under `--large`, and only then.
    #[serde(default)]
    large: bool,
    /// All calls get one input, because the oracle is slow at this size.
    #[serde(default)]
    pub one_input: bool,
}

/// Somebody else's way of doing the lab's work.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PeerPlan {
    pub name: String,
    pub track: Track,
    pub file: String,
    /// For its compiler.
    #[serde(default)]
    pub flags: Vec<String>,
    /// It is left out on a processor without this extension.
    pub needs: Option<String>,
}

impl Plan {
    /// A lab without the file has an empty plan.
    pub fn of(lab: &Lab) -> Result<Self> {
        let file = format!("{BENCH}/bench.toml");
        let Some(text) = lab.folder.text(&file)? else { return Ok(Self::default()) };
        let path = Path::new(&lab.argument).join(file);
        let plan: Self = toml_file::parse(&path, &text, FORMAT)?;
        plan.check(lab).map(|()| plan).map_err(|cause| Error::in_file(&path, cause))
    }

    fn check(&self, lab: &Lab) -> Result<(), BadInput> {
        if self.flops_per_work.is_some_and(|flops| !(1e-9..=1e9).contains(&flops)) {
            return Err(BadInput::new("`flops_per_work` must be a number from 1e-9 to 1e9"));
        }
        let rungs = lab.folder.folders("solution");
        for (rung, reals) in &self.reals_per_work {
            if !rungs.contains(rung) || !(1e-9..=1e9).contains(reals) {
                return Err(BadInput::new(format!(
                    "in `reals_per_work`, `{rung}` must be a rung, with a number from 1e-9 to 1e9"
                )));
            }
        }
        for (number, workload) in (1..).zip(&self.workloads) {
            lab.problem
                .validate(&workload.input.settings())
                .map_err(|cause| BadInput::new(format!("workload {number}: {cause}")))?;
            let precision = workload.precision(lab);
            if let Some(other) = precision.filter(|_| !lab.precisions().contains(&precision)) {
                return Err(BadInput::new(format!(
                    "workload {number}: the lab is not built for {other}; leave `precision` out"
                )));
            }
        }
        let is_source =
            |file: &str| layout::is_plain_file_name(file) && lab.folder.has(&format!("{BENCH}/{file}"));
        match self.peers.iter().find(|peer| !is_source(&peer.file)) {
            Some(peer) => Err(BadInput::new(format!(
                "peer `{}`: there is no file `{}` beside this one",
                peer.name, peer.file
            ))),
            None => Ok(()),
        }
    }

    /// The peers of `track` that this processor can run. With `avx2_only`, those in C are held to AVX2 as the
    /// solutions are, and the others, which cannot be, are left out.
    pub fn peers(&self, track: Track, avx2_only: bool) -> Vec<PeerPlan> {
        let is_usable = |extension: &String| {
            os::extensions().contains(&(extension.as_str(), true)) && !(avx2_only && extension == AVX512)
        };
        let mut peers = self.peers.clone();
        peers.retain(|peer| peer.track == track && peer.needs.iter().all(is_usable));
        if avx2_only && track == Track::Cpu {
            peers.retain(|peer| peer.file.ends_with(".c"));
            peers.iter_mut().for_each(|peer| peer.flags.push(format!("-mno-{AVX512}")));
        }
        peers
    }

    /// The workloads of `track`. If it lists none of that size, those of the other size; if none at all, the input
    /// that speed is scored on.
    pub fn workloads(&self, lab: &Lab, track: Track, large: bool) -> Vec<Workload> {
        let sized = |large| {
            self.workloads
                .iter()
                .filter(|listed| listed.track == track && listed.large == large)
                .cloned()
                .collect()
        };
        let timing = lab.manifest.tracks.get(&track).and_then(|plan| plan.timing.as_ref());
        let scored = timing.map(|timing| Workload {
            track,
            input: timing.scored.clone(),
            precision: None,
            large: false,
            one_input: false,
        });
        let choices: [Vec<_>; 3] = [sized(large), sized(!large), scored.into_iter().collect()];
        choices.into_iter().find(|workloads| !workloads.is_empty()).unwrap_or_default()
    }
}

impl Workload {
    /// `None` if the lab has no real numbers.
    pub fn precision(&self, lab: &Lab) -> Option<Precision> {
        lab.precisions()[0].map(|first| self.precision.unwrap_or(first))
    }
}
