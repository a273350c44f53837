//! Times a naive 1,024-body force evaluation on the simulator and on Oclgrind, each with all its checks on
//! and all cores, both alone and from source text to result. It also checks that the two agree.
//!
//!     cargo bench -p parlab-cuda --bench oclgrind

use std::error::Error;
use std::process::Command;
use std::time::{Duration, Instant};

use parlab_cuda::{
    Arg, LaunchShape, ScalarType, Simulated, SimulatorMode, Source, StreamId, Toolchain, ToolchainSearch,
};

const BODIES: u32 = 1024;
const THREADS_PER_BLOCK: u32 = 128;
const SIMULATOR_RUNS: usize = 7;

type Outcome<T> = Result<T, Box<dyn Error>>;

struct Run {
    whole: Duration,
    kernel: Duration,
    forces: Vec<f32>,
}

fn main() -> Outcome<()> {
    let search = ToolchainSearch::new(concat!(env!("CARGO_TARGET_TMPDIR"), "/cache"));
    let toolchain = Toolchain::find(&search, &mut |note| eprintln!("{note}"))?;
    let bodies: Vec<f32> =
        (0..4 * BODIES).map(|i| (i.wrapping_mul(2_654_435_761) >> 20) as f32 / 4096.0).collect();
    let mut runs = (0..SIMULATOR_RUNS).map(|_| simulate(&toolchain, &bodies)).collect::<Outcome<Vec<_>>>()?;
    runs.sort_by_key(|run| run.whole);
    let ours = &runs[SIMULATOR_RUNS / 2];
    let (theirs, their_forces) = oclgrind(&bodies, BODIES)?;
    // With no bodies to work on, what is left is its start-up and its compiler.
    let their_kernel = theirs.saturating_sub(oclgrind(&bodies, 0)?.0);

    let largest = ours.forces.iter().fold(0f32, |largest, force| largest.max(force.abs()));
    let agree = |(a, b): (&f32, &f32)| (a - b).abs() <= 1e-4 * largest;
    if their_forces.len() != ours.forces.len() || !ours.forces.iter().zip(&their_forces).all(agree) {
        return Err("the simulator and Oclgrind computed different forces".into());
    }
    println!("{BODIES} bodies on {} cores", std::thread::available_parallelism()?);
    println!("the simulator's figures are the median of {SIMULATOR_RUNS} runs, with {toolchain}");
    for (what, ours, theirs) in
        [("evaluation", ours.kernel, their_kernel), ("with compiling", ours.whole, theirs)]
    {
        println!(
            "{what}: simulator {ours:.0?}, Oclgrind {theirs:.2?}, ratio {:.0}",
            theirs.div_duration_f64(ours)
        );
    }
    Ok(())
}

fn simulate(toolchain: &Toolchain, bodies: &[f32]) -> Outcome<Run> {
    let mut bytes: Vec<u8> = bodies.iter().flat_map(|value| value.to_le_bytes()).collect();
    let start = Instant::now();
    let mut device = Simulated::open(toolchain, SimulatorMode::Check)?;
    let module = device.load(&Source::new("forces.cu", include_str!("kernels/forces.cu")))?;
    let kernel = device.find_kernel(module, "forces")?;
    let (input, output) = (device.alloc("bodies", bytes.len())?, device.alloc("out", bytes.len())?);
    device.upload(StreamId::DEFAULT, input.at(0), &bytes)?;
    let args = [Arg::buffer(input, ScalarType::F32), Arg::buffer(output, ScalarType::F32), BODIES.into()];
    let launched = Instant::now();
    device.launch(
        StreamId::DEFAULT,
        kernel,
        &LaunchShape::linear(BODIES / THREADS_PER_BLOCK, THREADS_PER_BLOCK),
        &args,
    )?;
    let kernel = launched.elapsed();
    device.download(StreamId::DEFAULT, output.at(0), &mut bytes)?;
    if let Some(finding) = device.take_trace()?.findings.first() {
        return Err(finding.message.clone().into());
    }
    let forces = bytes.as_chunks().0.iter().map(|word| f32::from_le_bytes(*word)).collect();
    Ok(Run { whole: start.elapsed(), kernel, forces })
}

fn oclgrind(bodies: &[f32], count: u32) -> Outcome<(Duration, Vec<f32>)> {
    let folder = tempfile::tempdir()?;
    let values: Vec<_> = bodies.iter().map(f32::to_string).collect();
    let bytes = size_of_val(bodies);
    let values = values.join(" ");
    let script = format!(
        "forces.cl\nforces\n{BODIES} 1 1\n{THREADS_PER_BLOCK} 1 1\n\
         <size={bytes} float>\n{values}\n<size={bytes} float fill=0 dump>\n<size=4 int>\n{count}\n"
    );
    std::fs::write(folder.path().join("forces.sim"), script)?;
    std::fs::write(folder.path().join("forces.cl"), include_str!("kernels/forces.cl"))?;
    let start = Instant::now();
    let output = Command::new("oclgrind-kernel")
        .args(["--data-races", "--uninitialized", "forces.sim"])
        .current_dir(folder.path())
        .output()
        .map_err(|error| {
            format!("oclgrind-kernel cannot be run ({error}); install the package `oclgrind`")
        })?;
    let elapsed = start.elapsed();
    if !output.status.success() {
        return Err(String::from_utf8_lossy(&output.stderr).into());
    }
    let dump = String::from_utf8(output.stdout)?;
    Ok((elapsed, dump.lines().filter_map(|line| line.split_once("] = ")?.1.trim().parse().ok()).collect()))
}
