//! Runs the model's microbenchmarks on a card.

use std::collections::BTreeMap;
use std::time::Instant;

use parlab_estimate::calibration::{self, BUFFER_BYTES, Description, Microbenchmark};
use parlab_estimate::{CardModel, Chip, Host};
use serde::{Deserialize, Serialize};

use crate::{
    Arg, BufferId, Device, LaunchShape, ModuleId, OperationKind, Result, ScalarType, Source, StreamId,
};

const STREAM: StreamId = StreamId::DEFAULT;
/// Of each launch and each copy. The first warms the caches, and the median counts.
const SAMPLES: usize = 5;
const COPIED_BYTES: usize = 64 << 20;
const SMALL_CALLS: u32 = 200;

/// A card's figures, and what they follow from.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct MeasuredCard {
    /// For estimates.
    pub card: CardModel,
    /// The seconds of each microbenchmark, by its launch.
    pub microbenchmarks: BTreeMap<String, f64>,
}

fn median(mut samples: Vec<f64>) -> f64 {
    samples.sort_by(f64::total_cmp);
    samples.get(samples.len() / 2).copied().unwrap_or(0.0)
}

/// Takes a few seconds, in which nothing else should use the card.
pub fn measure_card(device: &mut dyn Device, name: &str) -> Result<MeasuredCard> {
    let module = device.load(&Source::new("microbenchmarks.cu", calibration::SOURCE))?;
    let buffer = device.alloc("the microbenchmarks", BUFFER_BYTES as usize)?;
    let info = device.info().clone();
    let chip = Chip {
        multiprocessors: info.multiprocessors,
        threads: info.limits.threads_per_multiprocessor,
        blocks: info.limits.blocks_per_multiprocessor,
        registers: info.limits.registers_per_multiprocessor,
        shared_bytes: info.limits.shared_bytes_per_multiprocessor,
        reserved_shared_bytes_per_block: info.limits.reserved_shared_bytes_per_block,
    };
    let description =
        Description { name: name.to_owned(), product: info.name, chip, host: host(device, module, buffer)? };
    device.fill(STREAM, buffer.at(0), BUFFER_BYTES as usize, 0)?;
    device.time_kernels_closely()?;
    let mut microbenchmarks = BTreeMap::new();
    let card = calibration::calibrate(description, &mut |launch| -> Result<f64> {
        if let Some(&known) = microbenchmarks.get(&launch.to_string()) {
            return Ok(known);
        }
        device.take_trace()?;
        (0..SAMPLES).try_for_each(|_| start(device, module, buffer, launch))?;
        let launches =
            device.take_trace()?.operations.into_iter().filter(|it| it.kind == OperationKind::Launch);
        let seconds = median(launches.filter_map(|it| Some(it.span?.duration.as_secs_f64())).collect());
        microbenchmarks.insert(launch.to_string(), seconds);
        Ok(seconds)
    })?;
    Ok(MeasuredCard { card, microbenchmarks })
}

fn start(device: &mut dyn Device, module: ModuleId, buffer: BufferId, launch: &Microbenchmark) -> Result<()> {
    let kernel = device.find_kernel(module, &launch.kernel)?;
    let numbers =
        launch.numbers.iter().map(|&number| Arg::Scalar { ty: ScalarType::U32, bits: number.into() });
    let args: Vec<_> = [Arg::buffer(buffer, ScalarType::U32)].into_iter().chain(numbers).collect();
    let shape = LaunchShape {
        shared_bytes: launch.shared_bytes,
        ..LaunchShape::linear(launch.blocks, launch.threads)
    };
    device.launch(STREAM, kernel, &shape, &args)
}

/// By the host's clock, for one of `calls`.
fn timed(
    device: &mut dyn Device,
    calls: u32,
    call: &mut dyn FnMut(&mut dyn Device) -> Result<()>,
) -> Result<f64> {
    let mut sample = |_| {
        device.take_trace()?;
        let started = Instant::now();
        (0..calls).try_for_each(|_| call(device))?;
        device.synchronize_all()?;
        Ok(started.elapsed().as_secs_f64() / f64::from(calls))
    };
    (0..SAMPLES).map(&mut sample).collect::<Result<_>>().map(median)
}

fn host(device: &mut dyn Device, module: ModuleId, buffer: BufferId) -> Result<Host> {
    let memory = vec![1u8; COPIED_BYTES].leak();
    let nothing = Microbenchmark {
        kernel: "nothing".into(),
        blocks: 1,
        threads: 32,
        shared_bytes: 0,
        numbers: Vec::new(),
    };
    let rate = |seconds: f64| COPIED_BYTES as f64 / seconds;
    let at = buffer.at(0);
    let call_seconds = timed(device, SMALL_CALLS, &mut |device| start(device, module, buffer, &nothing))?;
    let wait_seconds = timed(device, SMALL_CALLS, &mut |device| device.download(STREAM, at, &mut [0; 4]))?;
    let alloc_seconds =
        timed(device, SMALL_CALLS, &mut |device| device.alloc("", 1 << 16).and_then(|new| device.free(new)))?;
    let upload_bytes_per_second = rate(timed(device, 1, &mut |device| device.upload(STREAM, at, memory))?);
    let download_bytes_per_second =
        rate(timed(device, 1, &mut |device| device.download(STREAM, at, memory))?);
    let first = memory.as_mut_ptr().expose_provenance();
    let pinned = first..first + COPIED_BYTES;
    // SAFETY: the memory is never freed, and nothing but the copies uses it from here on.
    unsafe { device.pin("the microbenchmarks", pinned.clone())? };
    Ok(Host {
        call_seconds,
        wait_seconds,
        alloc_seconds,
        upload_bytes_per_second,
        download_bytes_per_second,
        pinned_upload_bytes_per_second: rate(timed(device, 1, &mut |device| {
            device.queue_upload(STREAM, at, pinned.clone())
        })?),
        pinned_download_bytes_per_second: rate(timed(device, 1, &mut |device| {
            device.queue_download(STREAM, at, pinned.clone())
        })?),
    })
}
