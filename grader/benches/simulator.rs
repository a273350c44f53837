//! The simulator's time and memory on large launches, from source to result.
//!
//!     cargo bench --bench simulator [-- OTHER_PARLAB]
//!
//! Another build of parlab, if one is given, takes turns with this one, and must give the same answers and counts.

use std::error::Error;
use std::io::Read;
use std::process::{Command, Stdio};
use std::time::Instant;

use serde_json::Value;

const KERNELS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/grader/benches/simulator.cu");
const ROUNDS: usize = 3;

/// A name, and what follows `--kernel`.
const LAUNCHES: [(&str, &str); 5] = [
    (
        "y += a * x, 2^20",
        "saxpy --grid 4096 --block 256 --arg f32[1048576]=random --arg f32[1048576]=1 --arg f32=2 --arg i32=1048576",
    ),
    (
        "y += a * x, 2^25",
        "saxpy --grid 131072 --block 256 --arg f32[33554432]=random --arg f32[33554432]=1 --arg f32=2 \
         --arg i32=33554432",
    ),
    (
        "plain product, 1,024",
        "plain_product --grid 64,64 --block 16,16 --arg f32[1048576]=random --arg f32[1048576]=random \
         --arg f32[1048576] --arg i32=1024",
    ),
    (
        "tiled product, 512",
        "tiled_product --grid 8,8 --block 16,16 --arg f32[262144]=random --arg f32[262144]=random \
         --arg f32[262144] --arg i32=512",
    ),
    (
        "tree sum, 2^22",
        "tree_sum --grid 16384 --block 256 --arg f32[4194304]=random --arg f32[1]=0 --arg i32=4194304",
    ),
];

struct Measured {
    seconds: f64,
    processor_seconds: f64,
    /// Of the largest process.
    peak_bytes: f64,
    report: Value,
}

fn measure(parlab: &str, launch: &str) -> Result<Measured, Box<dyn Error>> {
    let started = Instant::now();
    let mut child = Command::new(parlab)
        .args(["cuda", "run", KERNELS, "--device", "sim", "--json", "--time-limit", "600", "--kernel"])
        .args(launch.split_whitespace())
        .stdout(Stdio::piped())
        .spawn()?;
    let mut printed = String::new();
    child.stdout.take().ok_or("no pipe")?.read_to_string(&mut printed)?;
    let mut status = 0;
    // SAFETY: `rusage` is plain numbers, the child is this process's own, and both pointers are to live values.
    let usage = unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        libc::wait4(child.id().cast_signed(), &raw mut status, 0, &raw mut usage);
        usage
    };
    if status != 0 {
        return Err(format!("{parlab} failed on {launch}: {printed}").into());
    }
    let seconds = |time: libc::timeval| time.tv_sec as f64 + time.tv_usec as f64 / 1e6;
    Ok(Measured {
        seconds: started.elapsed().as_secs_f64(),
        processor_seconds: seconds(usage.ru_utime) + seconds(usage.ru_stime),
        peak_bytes: usage.ru_maxrss as f64 * if cfg!(target_os = "macos") { 1.0 } else { 1024.0 },
        report: serde_json::from_str(&printed)?,
    })
}

fn main() -> Result<(), Box<dyn Error>> {
    let other = std::env::args().skip(1).find(|argument| !argument.starts_with("--"));
    let builds: Vec<_> =
        [Some(env!("CARGO_BIN_EXE_parlab")), other.as_deref()].into_iter().flatten().collect();
    println!("The quickest of {ROUNDS} runs: time, processor time and peak memory.");
    for (name, launch) in LAUNCHES {
        let mut best: Vec<Measured> = Vec::new();
        for (index, parlab) in builds.iter().enumerate().cycle().take(ROUNDS * builds.len()) {
            let measured = measure(parlab, launch)?;
            match best.get_mut(index) {
                None => best.push(measured),
                Some(known) if measured.seconds < known.seconds => *known = measured,
                Some(_) => {}
            }
        }
        let instructions = best[0].report["totals"]["warp_instructions"].as_f64().unwrap_or(0.0);
        print!("{name:<21}{:>6.1} million instructions", instructions / 1e6);
        for Measured { seconds, processor_seconds, peak_bytes, .. } in &best {
            print!(" |{seconds:>6.2} s{processor_seconds:>6.2} s{:>5.0} MB", peak_bytes / 1e6);
        }
        if let [this, other] = &best[..] {
            if ["buffers", "profile"].iter().any(|field| this.report[field] != other.report[field]) {
                return Err(format!("the two builds disagree on {name}").into());
            }
            let by_processor = other.processor_seconds / this.processor_seconds;
            print!(" |{:>5.1}x{by_processor:>5.1}x", other.seconds / this.seconds);
        }
        println!();
    }
    Ok(())
}
