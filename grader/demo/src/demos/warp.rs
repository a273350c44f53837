//! One warp, stepped through a kernel on the simulator: the sectors and banks that each line touches, and the
//! threads that are inactive.

use std::collections::BTreeSet;

use parlab_base::error::{Error, OrMachine, Result};
use parlab_base::format;
use parlab_cuda::{
    Arg, Device, KernelId, KernelProfile, LaunchShape, MemorySpace, ScalarType, Simulated, SimulatorMode,
    Source, StreamId, WarpSample,
};
use parlab_engine::grade;
use parlab_lab::Track;

use crate::demo::{Demo, Preset};
use crate::player::{Control, DOWN_UP, LEFT_RIGHT, Playback};
use crate::scene::{Align, Ink, MARGIN, SMALL, Scene};
use crate::solution::SolutionSource;

const KERNEL: &str = include_str!("warp.cu");
const STRIDES: [u32; 8] = [1, 2, 3, 4, 8, 16, 32, 33];
/// The most requests that [`KERNEL`] makes.
const REQUESTS: usize = 6;
const SHOWN_LINES: usize = 11;
const LANE: f32 = 1800.0 / 32.0;
const LANES_TOP: f32 = 600.0;
const MEMORY_TOP: f32 = 770.0;

/// A line of the kernel, and a request that it made.
struct MemoryRequest {
    line: u32,
    sample: WarpSample,
}

pub struct Warp {
    code: String,
    /// For each stride; for a solution's own kernel, just one.
    traces: Vec<Vec<MemoryRequest>>,
}

impl Warp {
    pub fn new(source: &SolutionSource) -> Result<Self> {
        if source.is_named {
            return Self::of_solution(source);
        }
        let gpus = source.context.gpus().map_err(|none| Error::machine(&none.reason))?;
        let mut device =
            Simulated::open(&gpus.toolchain, SimulatorMode::Profile).or_machine("start the simulator")?;
        let traces = (|| {
            let module = device.load(&Source::new("warp.cu", KERNEL))?;
            let kernel = device.find_kernel(module, "walk")?;
            STRIDES
                .iter()
                .map(|&stride| trace_kernel(&mut *device, kernel, stride))
                .collect::<parlab_cuda::Result<_>>()
        })();
        Ok(Self { code: KERNEL.to_owned(), traces: traces.or_machine("run the demo's kernel")? })
    }

    fn of_solution(source: &SolutionSource) -> Result<Self> {
        let counted = source.lab.plan(Track::Gpu)?.counters.as_ref().map_or("", |plan| plan.case.get_ref());
        let trace = grade::profile(&source.open(Track::Gpu)?, source.lab.case(counted)?, 1)?;
        let requests = requests_of(trace.map_err(|failure| failure.into_error("the kernel"))?.profiles);
        if requests.is_empty() {
            return Err(Error::usage(
                "this kernel touches no memory yet, so there is nothing to step through",
            ));
        }
        Ok(Self { code: source.submission.kernel().unwrap_or_default().to_owned(), traces: vec![requests] })
    }

    fn draw_source(&self, scene: &mut Scene, current: Option<usize>) {
        let lines: Vec<&str> = self.code.lines().collect();
        let first = current
            .map_or(0, |line| line.saturating_sub(SHOWN_LINES / 2 + 1))
            .min(lines.len().saturating_sub(SHOWN_LINES));
        for (row, line) in lines.iter().skip(first).take(SHOWN_LINES).enumerate() {
            let top = 152.0 + 35.0 * row as f32;
            let is_current = current == Some(first + row + 1);
            let line = format::printable(&line.replace('\t', "    ").replace("extern \"C\" ", ""));
            if is_current {
                scene.block([MARGIN, top, 1130.0, 36.0], Ink::ORANGE);
            }
            let text: String = line.chars().take(66).collect();
            scene.code(
                [MARGIN + 8.0, top + 27.0],
                SMALL,
                if is_current { Ink::DARK } else { Ink::WHITE },
                &text,
            );
        }
    }
}

fn trace_kernel(
    device: &mut dyn Device,
    kernel: KernelId,
    stride: u32,
) -> parlab_cuda::Result<Vec<MemoryRequest>> {
    let mut arguments = Vec::new();
    for (name, bytes) in [("in", 4 * 32 * stride as usize), ("out", 4 * 64)] {
        let buffer = device.alloc(name, bytes)?;
        device.fill(StreamId::DEFAULT, buffer.at(0), bytes, 0)?;
        arguments.push(Arg::buffer(buffer, ScalarType::F32));
    }
    arguments.push(Arg::Scalar { ty: ScalarType::I32, bits: stride.into() });
    device.launch(StreamId::DEFAULT, kernel, &LaunchShape::linear(1, 32), &arguments)?;
    Ok(requests_of(device.take_trace()?.profiles))
}

fn requests_of(profiles: Vec<KernelProfile>) -> Vec<MemoryRequest> {
    let lines = profiles.into_iter().flat_map(|profile| profile.lines);
    let mut requests: Vec<MemoryRequest> = lines
        .flat_map(|line| {
            line.samples.into_iter().map(move |sample| MemoryRequest { line: line.line, sample })
        })
        .collect();
    requests.sort_by_key(|request| (request.line, request.sample.store));
    requests
}

impl Demo for Warp {
    fn controls(&self) -> Vec<Control> {
        let longest = self.traces.iter().map(Vec::len).max().unwrap_or(1);
        let stride = (self.traces.len() > 1).then(|| Control::new("stride", DOWN_UP, STRIDES, 0));
        [Control::new("step", LEFT_RIGHT, 1..=longest, 0)].into_iter().chain(stride).collect()
    }

    fn play(&mut self, playback: &Playback) -> Result<()> {
        let trace = &self.traces[playback.chosen("stride")];
        let step = playback.chosen("step");
        let (title, subtitle) = match self.traces.len() {
            1 => (
                "One warp".to_owned(),
                "For each line that touches memory, its most wasteful request. These are counts, not times.",
            ),
            _ => (
                format!("One warp, stride {}", STRIDES[playback.chosen("stride")]),
                "32 threads run each line together, on the simulator. These are counts, not times.",
            ),
        };
        let mut scene = Scene::titled(&title, subtitle);
        self.draw_source(&mut scene, trace.get(step).map(|request| request.line as usize));
        match trace.get(step) {
            Some(request) => draw_request(&mut scene, &request.sample),
            None => {
                _ = scene.paragraph(
                    [1240.0, 200.0],
                    620.0,
                    40.0,
                    Ink::WHITE,
                    "Done. All 32 threads took the same side of the branch, so the other side cost nothing.",
                )
            }
        }
        playback.show(scene);
        playback.wait_until_over();
        Ok(())
    }

    fn presets(&self) -> Vec<Preset> {
        if let [only] = &self.traces[..] {
            return (0..only.len()).map(|step| vec![("step", step)]).collect();
        }
        let strides = |step: usize| [0, 1, 4, 6, 7].map(|stride| vec![("step", step), ("stride", stride)]);
        let branch = [3, REQUESTS - 1].map(|step| vec![("step", step), ("stride", 1)]);
        [&strides(0)[..3], &strides(1), &branch].concat()
    }
}

fn draw_request(scene: &mut Scene, sample: &WarpSample) {
    let active = sample.offsets.iter().flatten().count();
    let (space, one, many) = match sample.space {
        MemorySpace::Global => ("global", "sector", "sectors"),
        MemorySpace::Shared => ("shared", "pass", "passes"),
    };
    let what = format!("{} {space} memory", if sample.store { "Writes" } else { "Reads" });
    let ink_for = |is_good: bool| if is_good { Ink::BLUE } else { Ink::ORANGE };
    scene.text([1240.0, 190.0], 40.0, Ink::WHITE, &what);
    scene.text(
        [1240.0, 285.0],
        76.0,
        ink_for(sample.cost <= sample.ideal_cost),
        &format::counted(sample.cost as usize, one, many),
    );
    scene.text([1240.0, 335.0], 32.0, Ink::GRAY, &format!("the fewest possible is {}", sample.ideal_cost));
    scene.text([1240.0, 440.0], 56.0, ink_for(active == 32), &format!("{active} of 32 threads"));
    scene.text(
        [1240.0, 488.0],
        32.0,
        Ink::GRAY,
        if active == 32 { "no divergence" } else { "divergence: the others wait" },
    );

    scene.text([MARGIN, LANES_TOP - 14.0], SMALL, Ink::GRAY, "threads");
    let ends = if sample.space == MemorySpace::Global {
        draw_sectors(scene, sample)
    } else {
        draw_banks(scene, sample)
    };
    for (lane, end) in ends.into_iter().enumerate() {
        let left = MARGIN + LANE * lane as f32;
        let ink = if end.is_some() { Ink::BLUE } else { Ink::FAINT };
        let middle = left + LANE / 2.0;
        let number_ink = if end.is_some() { Ink::DARK } else { Ink::GRAY };
        scene.block([left + 2.0, LANES_TOP, LANE - 4.0, 46.0], ink);
        scene.aligned(Align::Center, [middle, LANES_TOP + 33.0], SMALL, number_ink, &lane.to_string());
        end.iter().for_each(|&x| {
            _ = scene.line([[middle, LANES_TOP + 46.0], [x, MEMORY_TOP]], 3.0, Ink::BLUE.dimmed(0.7))
        });
    }
}

/// The sectors that are moved, side by side. Returns where each thread's bytes lie.
fn draw_sectors(scene: &mut Scene, sample: &WarpSample) -> Vec<Option<f32>> {
    let sectors: BTreeSet<u64> = sample.offsets.iter().flatten().map(|offset| offset / 32).collect();
    let pitch = (1800.0 / sectors.len() as f32).min(8.0 * LANE);
    let byte = (pitch - 8.0) / 32.0;
    (0..sectors.len()).for_each(|place| {
        _ = scene.block(
            [MARGIN + pitch * place as f32 + 4.0, MEMORY_TOP, 32.0 * byte, 90.0],
            Ink::ORANGE.dimmed(0.75),
        )
    });
    let mut wanted = |offset: u64| {
        let left =
            MARGIN + pitch * sectors.range(..offset / 32).count() as f32 + 4.0 + byte * (offset % 32) as f32;
        let width = byte * sample.bytes_per_lane as f32;
        scene.block([left, MEMORY_TOP, width, 90.0], Ink::BLUE);
        left + width / 2.0
    };
    let ends = sample.offsets.iter().map(|offset| offset.map(&mut wanted)).collect();
    scene.text(
        [MARGIN, 935.0],
        SMALL,
        Ink::GRAY,
        "Memory moves in sectors of 32 bytes. Blue bytes are wanted; orange ones are moved for nothing.",
    );
    ends
}

/// The 32 banks, each with a pile of the words that are asked of it. Returns where each thread's bank lies.
fn draw_banks(scene: &mut Scene, sample: &WarpSample) -> Vec<Option<f32>> {
    let words: BTreeSet<u64> = sample.offsets.iter().flatten().map(|offset| offset / 4).collect();
    let depths: Vec<usize> =
        (0..32).map(|bank| words.iter().filter(|&word| word % 32 == bank).count()).collect();
    let pitch = (126.0 / depths.iter().copied().fold(1, usize::max) as f32).min(42.0);
    for (bank, &depth) in depths.iter().enumerate() {
        let left = MARGIN + LANE * bank as f32 + 2.0;
        scene.block([left, MEMORY_TOP, LANE - 4.0, 126.0], Ink::PANEL);
        for level in 0..depth {
            let ink = if level == 0 { Ink::BLUE } else { Ink::ORANGE };
            scene.block([left, MEMORY_TOP + pitch * level as f32, LANE - 4.0, 0.85 * pitch], ink);
        }
    }
    scene.text(
        [MARGIN, 935.0],
        SMALL,
        Ink::GRAY,
        "Each of the 32 banks serves one word a pass. Orange words are conflicts, and wait their turn.",
    );
    sample
        .offsets
        .iter()
        .map(|offset| offset.map(|offset| MARGIN + LANE * ((offset / 4 % 32) as f32 + 0.5)))
        .collect()
}
