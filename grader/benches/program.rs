//! A whole program's time on the simulator, from source to result and once it is built.
//!
//!     cargo bench --bench program

use std::error::Error;
use std::process::Command;
use std::time::{Instant, SystemTime};

const PROGRAM: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/programs/runtime/vector_sum.cu");
const ROUNDS: usize = 5;

/// A new value of `round` makes the compiler do all its work again.
fn seconds(round: u128) -> Result<f64, Box<dyn Error>> {
    let started = Instant::now();
    let mut command = Command::new(env!("CARGO_BIN_EXE_parlab"));
    let output =
        command.args(["cuda", "exec", PROGRAM, "--device", "sim", &format!("-DROUND={round}")]).output()?;
    if !output.status.success() {
        return Err(String::from_utf8_lossy(&output.stderr).into());
    }
    Ok(started.elapsed().as_secs_f64())
}

fn main() -> Result<(), Box<dyn Error>> {
    // The first run may fetch the compiler, and builds the runtime library.
    seconds(0)?;
    let mut times = [Vec::new(), Vec::new()];
    for _ in 0..ROUNDS {
        let round = SystemTime::UNIX_EPOCH.elapsed()?.as_nanos();
        for samples in &mut times {
            samples.push(seconds(round)?);
        }
    }
    println!("A vector sum of 2^20 floats: the median of {ROUNDS} runs, and the slowest.");
    for (name, mut samples) in ["from source to result", "already built"].into_iter().zip(times) {
        samples.sort_by(f64::total_cmp);
        println!("{name:<22}{:>6.2} s{:>6.2} s", samples[ROUNDS / 2], samples[ROUNDS - 1]);
    }
    Ok(())
}
