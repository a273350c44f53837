//! How fast a card copies to and from pinned memory.

use std::ops::Range;
use std::time::Instant;

use parlab_cuda::{Device, Result, StreamId};
use parlab_report::Link;

const LINK_TRIES: usize = 5;

/// Times plain copies of half of `pool`, which is pinned.
pub(super) fn measure(device: &mut dyn Device, pool: Range<usize>) -> Result<Link> {
    let half = pool.len() / 2;
    let there = device.alloc("in", half)?;
    let back = device.alloc("out", half)?;
    let other = device.create_stream()?;
    let mut best = |uploads: bool, downloads: bool| -> Result<f64> {
        let mut seconds = f64::INFINITY;
        for _ in 0..LINK_TRIES {
            let started = Instant::now();
            if uploads {
                device.queue_upload(StreamId::DEFAULT, there.at(0), pool.start..pool.start + half)?;
            }
            if downloads {
                device.queue_download(other, back.at(0), pool.start + half..pool.end)?;
            }
            device.synchronize_all()?;
            seconds = seconds.min(started.elapsed().as_secs_f64());
        }
        Ok(half as f64 / seconds)
    };
    let link =
        Link { to_card: best(true, false)?, from_card: best(false, true)?, both_ways: best(true, true)? };
    device.release_stream(other)?;
    device.free(there)?;
    device.free(back)?;
    device.take_trace().map(|_| link)
}
