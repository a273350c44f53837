//! What a checked, timed launch and an allocation cost the host on a card.
//!
//!     cargo bench -p parlab-cuda --bench launch

use std::error::Error;
use std::time::Instant;

use parlab_cuda::{
    Arg, Card, LaunchShape, OperationKind, ScalarType, Source, StreamId, Toolchain, ToolchainSearch,
};

fn main() -> Result<(), Box<dyn Error>> {
    let search = ToolchainSearch::new(concat!(env!("CARGO_TARGET_TMPDIR"), "/cache"));
    let mut card = Card::open(&Toolchain::find(&search, &mut |note| eprintln!("{note}"))?, 0)?;
    println!("{}", card.info().name);
    card.time_kernels_closely()?;
    let module = card.load(&Source::new("bump.cu", "__global__ void bump(int* x, int by) { *x += by; }"))?;
    let bump = card.find_kernel(module, "bump")?;
    let args = [Arg::buffer(card.alloc("x", 4)?, ScalarType::I32), 1.into()];
    println!("compile and load: {:.1?}", card.take_trace()?.total(OperationKind::Load).duration);

    for launches in [1, 200, 200, 10_000, 10_000] {
        let start = Instant::now();
        for _ in 0..launches {
            card.launch(StreamId::DEFAULT, bump, &LaunchShape::linear(1, 1), &args)?;
        }
        let queued = start.elapsed() / launches;
        card.synchronize_all()?;
        let finished = start.elapsed() / launches;
        let timed = card.take_trace()?.total(OperationKind::Launch).duration / launches;
        println!(
            "{launches:>6} launches, each: queued in {queued:.1?}, finished in {finished:.1?}, timed as {timed:.1?}"
        );
    }
    for bytes in [4 << 10, 256 << 20] {
        const ROUNDS: u32 = 200;
        let start = Instant::now();
        for _ in 0..ROUNDS {
            let buffer = card.alloc("scratch", bytes)?;
            card.free(buffer)?;
        }
        println!("allocate, junk-fill and free {bytes} bytes: {:.1?}", start.elapsed() / ROUNDS);
    }
    card.pay_for_context(module)?;
    println!("a new context: {:.0?}", card.take_trace()?.total(OperationKind::Context).duration);
    Ok(())
}
