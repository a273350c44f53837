//! A device's timeline, as a sentence and as a chart.

use parlab_base::format::{self, duration, figure, grouped};
use parlab_cuda::{DeviceOperation, OperationKind};
use parlab_report::Timeline;

use crate::canvas::{BLUE, GRAY, GREEN, ORANGE, PURPLE, RED, SKY};
use crate::chart::{Body, Chart};
use crate::lanes::{Block, Lanes};

/// How near the solution comes to the limit that the link sets.
pub fn sentence(timeline: &Timeline) -> Option<String> {
    let link = timeline.link?;
    let share = timeline.link_share?;
    let rate = |bytes_per_second: f64| format!("{} GB/s", figure(bytes_per_second / 1e9));
    Some(format!(
        "The input streams through at {}: {:.0}% of the {} that one large copy to this card reaches. While \
         copies run both ways, each reaches {}.",
        rate(share * link.to_card),
        100.0 * share,
        rate(link.to_card),
        rate(link.both_ways)
    ))
}

pub fn chart(timeline: &Timeline, lab: &str, device: &str) -> Chart {
    let is_timed = timeline.operations.iter().any(|operation| operation.span.is_some());
    let colours = [BLUE, ORANGE, GREEN, PURPLE, SKY];
    let mut streams: Vec<_> = timeline.operations.iter().filter_map(|operation| operation.stream).collect();
    streams.sort_by_key(|stream| stream.0);
    streams.dedup();
    let block = |operation: &DeviceOperation| {
        let (start, length) = operation.span.map_or((operation.step as f64, 1.0), |span| {
            (1e3 * span.start.as_secs_f64(), 1e3 * span.duration.as_secs_f64())
        });
        let stream = streams.iter().position(|&stream| Some(stream) == operation.stream);
        let of_stream = colours[stream.unwrap_or(0) % colours.len()];
        let (lane, colour) = match operation.kind {
            OperationKind::Upload => (1, of_stream),
            OperationKind::Launch | OperationKind::Fill | OperationKind::Copy => (2, of_stream),
            OperationKind::Download => (3, of_stream),
            OperationKind::Context | OperationKind::Load => (0, RED),
            OperationKind::Alloc | OperationKind::Free | OperationKind::Pin => (0, GRAY),
        };
        Block { lane, start, end: start + length, colour }
    };
    let mut blocks: Vec<_> = timeline.operations.iter().map(block).collect();
    // A copy's time includes its wait behind other streams' copies, so each is drawn from the end of the last.
    blocks.sort_by(|a, b| a.end.total_cmp(&b.end));
    for lane in [1, 3] {
        let mut free = 0.0;
        for block in blocks.iter_mut().filter(|block| block.lane == lane) {
            block.start = block.start.max(std::mem::replace(&mut free, block.end));
        }
    }
    let mut legend = vec![("allocate, pin or free".to_owned(), GRAY)];
    legend.extend(blocks.iter().any(|block| block.colour == RED).then(|| ("new context".to_owned(), RED)));
    legend
        .extend(streams.iter().zip(colours).map(|(stream, colour)| (format!("stream {}", stream.0), colour)));
    let shown = match timeline.operations.len() as u64 {
        all if all == timeline.operation_count => format::counted(all as usize, "operation", "operations"),
        first => format!("The first {first} of {} operations", grouped(timeline.operation_count)),
    };
    let busy = blocks.iter().map(|block| block.end / 1e3).fold(0.0, f64::max);
    let (title, axis, length) = match is_timed {
        true => ("the GPU's timeline", "milliseconds", format!(", in {}", duration(busy))),
        false => (
            "what may overlap on the GPU",
            "steps: the simulator has no times, so each operation takes one",
            String::new(),
        ),
    };
    Chart {
        name: format!("{lab}-timeline"),
        title: format!("{lab}: {title}"),
        subtitle: format!("{}. {shown}{length}; {device}", timeline.input),
        body: Body::Lanes(Lanes {
            names: vec!["set-up", "copies in", "kernels", "copies out"],
            axis,
            blocks,
            legend,
        }),
    }
}
