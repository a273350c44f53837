//! Measures the machine's ceilings.
//!
//! The probes in `probe/` take rows of bytes and give rows of bytes. They are built, bundled, given their memory and
//! timed exactly as the solutions that are held against them.

use std::sync::LazyLock;

use parlab_api::wire::Tunable;
use parlab_base::error::{Error, Result};
use parlab_base::stats::median;
use parlab_base::{format, os};
use parlab_compile::{Built, Unit};
use parlab_cuda::OperationKind;
use parlab_lab::manifest::Limits;
use parlab_lab::{KERNEL_FILE, Origin, Submission, Track};
use parlab_reference::{Access, Array, Element, Kind, Signature, Value, Values};
use parlab_report::bench::Ceilings;
use parlab_runner::device::lease::Lease;
use parlab_runner::{Call, Executor, Failure, ProcessExecutor, Program, Run};

use crate::context::Context;

const COPY_ROW_BYTES: usize = 1 << 20;
/// What `probe/cpu.rs` does for each row, and each block of `probe/kernel.cu`.
const CPU_ROW_FLOPS: f64 = (2 * (12 << 20)) as f64;
const GPU_BLOCK_FLOPS: f64 = (2 * (256 << 14)) as f64;
const CPU_ROWS_PER_CORE: usize = 64;
const GPU_BLOCKS: usize = 1 << 16;
const LAUNCHES: usize = 10_000;

/// The numbers by which the probes know these.
#[derive(Debug, Clone, Copy)]
enum Probe {
    Nothing = 0,
    Copy = 1,
    MultiplyAddF32 = 2,
    MultiplyAddF64 = 3,
    Launches = 4,
    /// On the processor, `memcpy` is not always the quickest way.
    CopyWithPrefetch = 5,
    CopyPastTheCache = 6,
}

static CODE: LazyLock<Submission> = LazyLock::new(|| {
    let files = [
        ("cpu.rs", include_str!("probe/cpu.rs")),
        ("gpu.rs", include_str!("probe/gpu.rs")),
        (KERNEL_FILE, include_str!("probe/kernel.cu")),
    ];
    let files = files.into_iter().map(|(name, text)| (name.to_owned(), text.to_owned())).collect();
    Submission { origin: Origin::Shipped("the probes".to_owned()), files }
});

fn signature() -> Signature {
    let bytes = |access| Kind::Array { element: Element::U8, lanes: 1, access };
    Signature::new(
        "probe",
        &[
            ("input", bytes(Access::In)),
            ("output", bytes(Access::Out)),
            ("width", Kind::Count),
            ("height", Kind::Count),
        ],
    )
}

/// What a bundle must hold for `parlab bench` to measure a machine's ceilings.
pub fn units() -> [Unit<'static>; 2] {
    [Track::Cpu, Track::Gpu].map(|track| Unit::standalone(signature(), &CODE, track))
}

fn cannot_measure(why: &str) -> Error {
    Error::machine(format!("cannot measure this machine's ceilings: {why}"))
}

pub(super) struct Probes {
    track: Track,
    executor: ProcessExecutor,
}

impl Probes {
    pub fn new(context: &Context, track: Track, lease: &Lease) -> Result<Self> {
        let path = match context.builder.build(&Unit::standalone(signature(), &CODE, track))? {
            Built::Program { path, .. } => path,
            Built::Errors(errors) => return Err(cannot_measure(&Failure::build(errors).message)),
        };
        let program = Program {
            path,
            signature: signature(),
            track,
            submission: CODE.clone(),
            limits: Limits::default(),
            is_sanitized: false,
            confinement: context.confinement.clone(),
        };
        let device = context.device_for(track, lease).map_err(|failure| cannot_measure(&failure.message))?;
        Ok(Self { track, executor: ProcessExecutor::new(program, device) })
    }

    /// A ceiling is the best of its samples; a cost of the harness is their median.
    pub fn ceilings(&mut self, copied_bytes: usize, samples: usize, avx2_only: bool) -> Result<Ceilings> {
        let cores = os::cores();
        let on_card = self.track == Track::Gpu;
        let processor = || {
            format!(
                "{}, {}, {}",
                os::processor_name().unwrap_or_default(),
                format::counted(cores, "core", "cores"),
                if avx2_only { "held to AVX2" } else { os::simd() }
            )
        };
        let hardware = self.executor.target().map_or_else(processor, |target| target.name.clone());
        let (rows, flops) = self.arithmetic();
        let copy_rows = copied_bytes.div_ceil(COPY_ROW_BYTES);
        let mut best = |probe, size| -> Result<f64> {
            Ok(self.repeat(probe, size, samples, work_seconds)?.into_iter().fold(f64::INFINITY, f64::min))
        };
        let f32_seconds = best(Probe::MultiplyAddF32, (1, rows))?;
        let f64_seconds = best(Probe::MultiplyAddF64, (1, rows))?;
        let mut copy_seconds = best(Probe::Copy, (COPY_ROW_BYTES, copy_rows))?;
        for probe in [Probe::CopyWithPrefetch, Probe::CopyPastTheCache].into_iter().filter(|_| !on_card) {
            copy_seconds = copy_seconds.min(best(probe, (COPY_ROW_BYTES, copy_rows))?);
        }

        let mut typical = |probe, height, samples| -> Result<f64> {
            Ok(median(&self.repeat(probe, (1, height), samples, |run| run.elapsed.as_secs_f64())?)
                / height as f64)
        };
        Ok(Ceilings {
            estimated_card: None,
            hardware,
            copied_bytes: copy_rows * COPY_ROW_BYTES,
            copy_bytes_per_second: (2 * copy_rows * COPY_ROW_BYTES) as f64 / copy_seconds,
            f32_flops_per_second: flops / f32_seconds,
            f64_flops_per_second: flops / f64_seconds,
            empty_call_seconds: typical(Probe::Nothing, 1, 10 * samples)?,
            launch_seconds: on_card.then(|| typical(Probe::Launches, LAUNCHES, samples)).transpose()?,
        })
    }

    /// The time of a fixed amount of arithmetic that shares nothing.
    pub fn control_seconds(&mut self, threads: usize) -> Result<f64> {
        let (rows, _) = self.arithmetic();
        // This starts the threads.
        self.run(Probe::MultiplyAddF32, &rows_of_ones((1, threads)), threads)?;
        Ok(self.run(Probe::MultiplyAddF32, &rows_of_ones((1, rows)), threads)?.elapsed.as_secs_f64())
    }

    /// The height that the multiply-add probes are given, and their operations at that height.
    fn arithmetic(&self) -> (usize, f64) {
        let (rows, flops) = match self.track {
            Track::Gpu => (GPU_BLOCKS, GPU_BLOCK_FLOPS),
            _ => (CPU_ROWS_PER_CORE * os::cores(), CPU_ROW_FLOPS),
        };
        (rows, rows as f64 * flops)
    }

    fn repeat(
        &mut self,
        probe: Probe,
        size: (usize, usize),
        samples: usize,
        clock: fn(&Run) -> f64,
    ) -> Result<Vec<f64>> {
        let inputs = rows_of_ones(size);
        self.run(probe, &inputs, os::cores())?;
        (0..samples).map(|_| Ok(clock(&self.run(probe, &inputs, os::cores())?))).collect()
    }

    /// Runs a probe, and makes sure that it did its work.
    fn run(&mut self, probe: Probe, inputs: &Values, threads: usize) -> Result<Run> {
        let tunables = vec![Tunable { name: "probe".to_owned(), value: probe as u32 }];
        let call = Call { threads, tunables, ..Call::within(Limits::default().case(false)) };

        let run = self
            .executor
            .call(std::slice::from_ref(inputs), &call)
            .map_err(|failure| cannot_measure(&failure.message))?;
        let worked = match probe {
            Probe::Nothing => true,
            Probe::Launches => run
                .trace
                .as_ref()
                .is_some_and(|trace| trace.total(OperationKind::Launch).count == LAUNCHES as u64),
            // The input is all ones, which is also where the multiply-adds settle.
            _ => run.outputs.iter().all(|outputs| outputs.array("output") == inputs.array("input")),
        };
        if worked {
            Ok(run)
        } else {
            Err(cannot_measure(&format!("the probe {probe:?} gave a wrong answer")))
        }
    }
}

/// On a card the time of the kernel, and otherwise that of the whole call.
fn work_seconds(run: &Run) -> f64 {
    run.trace.as_ref().map_or(run.elapsed, |trace| trace.total(OperationKind::Launch).duration).as_secs_f64()
}

fn rows_of_ones((width, height): (usize, usize)) -> Values {
    Values::default()
        .with("input", Value::Array(Array::U8(vec![1; width * height])))
        .with("output", Value::Blank(width * height))
        .with("width", Value::Count(width))
        .with("height", Value::Count(height))
}
