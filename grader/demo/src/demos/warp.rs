//! One warp, stepped through a kernel on the simulator: the sectors and banks that each line touches, and the
//! threads that are inactive.

use std::collections::{BTreeMap, BTreeSet};

use parlab_base::error::{Error, OrMachine, Result};
use parlab_base::format;
use parlab_cuda::{
    Arg, Device, KernelId, KernelProfile, LaunchShape, MemorySpace, ScalarType, Simulated, SimulatorMode,
    Source, StreamId, WarpSample,
};
use parlab_engine::grade;
use parlab_lab::Track;

use crate::demo::{Demo, Preset};
use crate::player::{Control, DOWN_UP, LEFT_RIGHT, Playback, Role};
use crate::scene::{Align, Ink, MARGIN, SMALL, Scene};
use crate::solution::SolutionSource;

const KERNEL: &str = include_str!("warp.cu");
const STRIDES: [u32; 8] = [1, 2, 3, 4, 8, 16, 32, 33];
const SHOWN_LINES: usize = 11;
const SHOWN_COLUMNS: usize = 63;
const LANE: f32 = 1800.0 / 32.0;
/// Where the words beside the source start.
const FACTS: f32 = 1250.0;
const LANES_TOP: f32 = 600.0;
const MEMORY_TOP: f32 = 770.0;

/// A line of the kernel, whether it writes, and which memory it uses. A line reads before it writes.
type Step = (u32, bool, MemorySpace);
/// The requests of one run.
type Trace = BTreeMap<Step, WarpSample>;

pub struct Warp {
    code: String,
    /// For each stride; for a solution's own kernel, just one.
    traces: Vec<Trace>,
    /// Every request that any run made, so that a step stays on its line when the stride changes.
    steps: Vec<Step>,
}

impl Warp {
    pub fn new(source: &SolutionSource) -> Result<Self> {
        if source.is_named {
            return Self::of_solution(source);
        }
        let gpus = source.context.gpus().map_err(|none| Error::machine(&none.reason))?;
        let mut device = Simulated::open(&gpus.toolchain, SimulatorMode::ProfileAsWritten)
            .or_machine("start the simulator")?;
        let traces = (|| {
            let module = device.load(&Source::new("warp.cu", KERNEL))?;
            let kernel = device.find_kernel(module, "walk")?;
            STRIDES
                .iter()
                .map(|&stride| trace_kernel(&mut *device, kernel, stride))
                .collect::<parlab_cuda::Result<_>>()
        })();
        Ok(Self::of_traces(KERNEL, traces.or_machine("run the demo's kernel")?))
    }

    fn of_traces(code: &str, traces: Vec<Trace>) -> Self {
        let steps: BTreeSet<Step> = traces.iter().flat_map(Trace::keys).copied().collect();
        Self { code: code.to_owned(), traces, steps: steps.into_iter().collect() }
    }

    fn of_solution(source: &SolutionSource) -> Result<Self> {
        let counted = source.lab.plan(Track::Gpu)?.counters.as_ref().map_or("", |plan| plan.case.get_ref());
        let trace = grade::profile(&source.open(Track::Gpu)?, source.lab.case(counted)?, 1)?;
        let mut profiles = trace.map_err(|failure| failure.into_error("the kernel"))?.profiles;
        // Only one file is shown, and the lines of another would mark the wrong code.
        let file = source.submission.kernel_file();
        profiles.retain(|profile| profile.file == file);
        let requests = requests_of(profiles);
        if requests.is_empty() {
            return Err(Error::usage(
                "this kernel touches no memory yet, so there is nothing to step through",
            ));
        }
        Ok(Self::of_traces(source.submission.kernel().unwrap_or_default(), vec![requests]))
    }

    /// The lines around `current`, which is marked if any thread runs it.
    fn draw_source(&self, scene: &mut Scene, current: usize, is_run: bool) {
        let lines: Vec<&str> = self.code.lines().collect();
        let first = current.saturating_sub(SHOWN_LINES / 2 + 1).min(lines.len().saturating_sub(SHOWN_LINES));
        for (row, (number, line)) in (1..).zip(lines).skip(first).take(SHOWN_LINES).enumerate() {
            let top = 152.0 + 35.0 * row as f32;
            let line = format::printable(&line.replace('\t', "    ").replace("extern \"C\" ", ""));
            let ink = match number == current {
                true if is_run => {
                    scene.block([MARGIN, top, 1160.0, 36.0], Ink::ORANGE);
                    Ink::DARK
                }
                true => Ink::WHITE.dimmed(0.4),
                false => Ink::WHITE,
            };
            let cut = if line.chars().count() > SHOWN_COLUMNS { "…" } else { "" };
            let shown: String = line.chars().take(SHOWN_COLUMNS).collect();
            scene.code([MARGIN + 8.0, top + 27.0], SMALL, ink, &format!("{number:>3} {shown}{cut}"));
        }
    }
}

fn trace_kernel(device: &mut dyn Device, kernel: KernelId, stride: u32) -> parlab_cuda::Result<Trace> {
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

fn requests_of(profiles: Vec<KernelProfile>) -> Trace {
    let lines = profiles.into_iter().flat_map(|profile| profile.lines);
    lines
        .flat_map(|line| {
            line.samples.into_iter().map(move |sample| ((line.line, sample.store, sample.space), sample))
        })
        .collect()
}

impl Demo for Warp {
    fn controls(&self) -> Vec<Control> {
        let steps = (1..=self.steps.len()).map(|step| format!("{step} of {}", self.steps.len()));
        let stride = (self.traces.len() > 1).then(|| Control::new("stride", DOWN_UP, STRIDES, 0));
        [Control::new("step", LEFT_RIGHT, steps, 0).of_role(Role::Position)]
            .into_iter()
            .chain(stride)
            .collect()
    }

    fn play(&mut self, playback: &Playback) -> Result<()> {
        let step @ (line, ..) = self.steps[playback.chosen("step")];
        let sample = self.traces[playback.chosen("stride")].get(&step);
        let (title, subtitle) = match self.traces.len() {
            1 => (
                "One warp".to_owned(),
                "Each line's most wasteful request, once the compiler has moved and merged lines. Counts, not times.",
            ),
            _ => (
                format!("One warp, stride {}", STRIDES[playback.chosen("stride")]),
                "32 threads run each line together, as it is written, on the simulator. These are counts, not times.",
            ),
        };
        let mut scene = Scene::titled(&title, subtitle);
        self.draw_source(&mut scene, line as usize, sample.is_some());
        match sample {
            Some(sample) => draw_request(&mut scene, line, sample),
            None => draw_skipped(&mut scene, line),
        }
        playback.show(scene);
        playback.wait_until_over();
        Ok(())
    }

    fn presets(&self) -> Vec<Preset> {
        let steps = 0..self.steps.len();
        if self.traces.len() == 1 {
            return steps.map(|step| vec![("step", step)]).collect();
        }
        let preset = |step: usize, stride: usize| vec![("step", step), ("stride", stride)];
        // Sectors, banks, and then the write on each side of the branch.
        let sides = steps.skip(2).filter(|&step| self.steps[step].1).map(|step| preset(step, 0));
        let sectors = [0, 1, 4].map(|stride| preset(0, stride));
        sectors.into_iter().chain([0, 1, 4, 6, 7].map(|stride| preset(1, stride))).chain(sides).collect()
    }
}

fn draw_skipped(scene: &mut Scene, line: u32) {
    let why = "At this stride all 32 take the other side, so this side of the branch costs nothing.";
    scene.text([FACTS, 190.0], 40.0, Ink::WHITE, &format!("No thread runs line {line}"));
    scene.paragraph([FACTS, 255.0], 600.0, 32.0, Ink::GRAY, why);
    scene.text([FACTS, 440.0], 56.0, Ink::BLUE, "0 of 32 threads");
    scene.text([FACTS, 488.0], 32.0, Ink::GRAY, "no divergence");
    draw_lanes(scene, &[None; 32]);
}

fn draw_request(scene: &mut Scene, line: u32, sample: &WarpSample) {
    let active = sample.offsets.iter().flatten().count();
    let (space, one, many) = match sample.space {
        MemorySpace::Global => ("global", "sector", "sectors"),
        MemorySpace::Shared => ("shared", "pass", "passes"),
    };
    let what = format!("Line {line} {} {space} memory", if sample.store { "writes" } else { "reads" });
    let ink_for = |is_good: bool| if is_good { Ink::BLUE } else { Ink::ORANGE };
    scene.text([FACTS, 190.0], 38.0, Ink::WHITE, &what);
    scene.text(
        [FACTS, 285.0],
        76.0,
        ink_for(sample.cost <= sample.ideal_cost),
        &format::counted(sample.cost as usize, one, many),
    );
    scene.text([FACTS, 335.0], 32.0, Ink::GRAY, &format!("the fewest possible is {}", sample.ideal_cost));
    scene.text([FACTS, 440.0], 56.0, ink_for(active == 32), &format!("{active} of 32 threads"));
    scene.text(
        [FACTS, 488.0],
        32.0,
        Ink::GRAY,
        if active == 32 { "no divergence" } else { "divergence: the others sit it out" },
    );

    let ends = if sample.space == MemorySpace::Global {
        draw_sectors(scene, sample)
    } else {
        draw_banks(scene, sample)
    };
    draw_lanes(scene, &ends);
}

/// The threads, each active one with a line to where its `ends` lies.
fn draw_lanes(scene: &mut Scene, ends: &[Option<f32>]) {
    scene.text([MARGIN, LANES_TOP - 14.0], SMALL, Ink::GRAY, "threads");
    for (lane, end) in ends.iter().enumerate() {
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
