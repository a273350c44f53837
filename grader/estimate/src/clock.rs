//! The time that passes while a host queues work on streams. The host's own computing takes none of it.

use rustc_hash::FxHashMap;

use crate::card::CardModel;

/// As measured beside an H100, and taken for every card.
const CONTEXT_SECONDS: f64 = 0.21;

/// Work that a stream does.
#[derive(Clone, Copy, Debug)]
pub enum Task {
    /// A kernel, and the share of the multiprocessors that it keeps from other streams.
    Kernel {
        seconds: f64,
        share: f64,
    },
    /// The host waits for a copy of memory that is not pinned.
    Upload {
        bytes: u64,
        is_pinned: bool,
    },
    Download {
        bytes: u64,
        is_pinned: bool,
    },
    /// Within the card.
    Copy {
        bytes: u64,
    },
    Fill {
        bytes: u64,
    },
}

/// All times are seconds.
#[derive(Clone, Debug, Default)]
pub struct Clock {
    host: f64,
    /// When each is idle again.
    streams: FxHashMap<u64, f64>,
    /// The same for kernels, copies in and copies out, and how long each has worked.
    engines: [f64; 3],
    busy: [f64; 3],
}

impl Clock {
    pub fn queue(&mut self, card: &CardModel, stream: u64, task: Task) {
        let (host, dram) = (&card.host, &card.dram);
        let on_card = |cycles: f64| card.launches.empty_seconds + cycles / card.clock_hz;
        let over_link = |bytes: u64, rates: [f64; 2], is_pinned| bytes as f64 / rates[usize::from(is_pinned)];
        let (engine, seconds, share, host_waits) = match task {
            Task::Kernel { seconds, share } => (0, seconds, share, false),
            Task::Copy { bytes } => (0, on_card(2.0 * bytes as f64 / dram.copy_bytes_per_cycle), 1.0, false),
            Task::Fill { bytes } => (0, on_card(bytes as f64 / dram.write_bytes_per_cycle), 1.0, false),
            Task::Upload { bytes, is_pinned } => {
                let rates = [host.upload_bytes_per_second, host.pinned_upload_bytes_per_second];
                (1, on_card(0.0) + over_link(bytes, rates, is_pinned), 1.0, !is_pinned)
            }
            Task::Download { bytes, is_pinned } => {
                let rates = [host.download_bytes_per_second, host.pinned_download_bytes_per_second];
                (2, on_card(0.0) + over_link(bytes, rates, is_pinned), 1.0, !is_pinned)
            }
        };
        self.call_driver(card);
        let start = self.end_of(stream).max(self.engines[engine]);
        self.engines[engine] = start + seconds * share;
        self.busy[engine] += seconds;
        self.streams.insert(stream, start + seconds);
        if host_waits {
            self.host = start + seconds + if engine == 2 { host.wait_seconds } else { 0.0 };
        }
    }

    /// As for an event. A launch between two events is three such calls.
    pub fn call_driver(&mut self, card: &CardModel) {
        self.host += card.host.call_seconds / 3.0;
    }

    /// An allocation or a free.
    pub fn manage_memory(&mut self, card: &CardModel) {
        self.host += card.host.alloc_seconds / 2.0;
    }

    /// A context of a solution's own.
    pub fn create_context(&mut self) {
        self.host += CONTEXT_SECONDS;
    }

    /// When an event that is recorded now is reached.
    pub fn end_of(&self, stream: u64) -> f64 {
        self.streams.get(&stream).map_or(self.host, |&end| end.max(self.host))
    }

    pub fn stream_waits(&mut self, stream: u64, until: f64) {
        self.streams.insert(stream, self.end_of(stream).max(until));
    }

    pub fn host_waits(&mut self, until: f64) {
        self.host = self.host.max(until);
    }

    /// When all that is queued is done.
    pub fn end(&self) -> f64 {
        self.streams.values().fold(self.host, |end, &other| end.max(other))
    }

    /// The time of the kernels, with fills and copies within the card; of the copies in; and of the copies out.
    pub fn busy(&self) -> [f64; 3] {
        self.busy
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Eight parts of 64 MB are each copied in, worked on for 1 ms, and copied out.
    fn pipeline(streams: u64, is_pinned: bool) -> Clock {
        let (card, bytes, mut clock) = (CardModel::default(), 64 << 20, Clock::default());
        for part in 0..8 {
            let kernel = Task::Kernel { seconds: 1e-3, share: 1.0 };
            let tasks = [Task::Upload { bytes, is_pinned }, kernel, Task::Download { bytes, is_pinned }];
            tasks.into_iter().for_each(|task| clock.queue(&card, part % streams, task));
        }
        clock
    }

    #[test]
    fn copies_overlap_only_on_several_streams_and_from_pinned_memory() {
        let overlap = |clock: Clock| clock.busy().iter().sum::<f64>() / clock.end();
        assert!((0.95..=1.0).contains(&overlap(pipeline(1, true))));
        assert!((0.95..=1.0).contains(&overlap(pipeline(4, false))));
        assert!(overlap(pipeline(4, true)) > 2.0);
    }
}
