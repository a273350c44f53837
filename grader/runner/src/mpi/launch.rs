//! What the grader needs of the place where ranks run, which is this machine or several hosts.

use std::fs::File;
use std::ops::Range;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::failure::Outcome;

/// What has happened on one host since it was last asked.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct News {
    pub heard: Vec<Heard>,
    /// How the launcher has ended, if it has and nothing more is to be heard.
    pub ended: Option<String>,
    pub excess: Option<Excess>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Heard {
    pub rank: usize,
    /// The next bytes of its events.
    pub events: Vec<u8>,
    pub prints: Vec<u8>,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Excess {
    Processes,
    Memory {
        rank: usize,
    },
    /// `what` completes "it ...".
    Violation {
        rank: usize,
        what: String,
    },
}

pub trait Launch: Send + Sync {
    /// If the rank does not take the order, waiting for its answer says why.
    fn command(&mut self, rank: usize, frame: &[u8]);

    /// Waits briefly.
    fn listen(&mut self) -> Outcome<News>;

    /// The ranks have started, as these processes, and each may use this much memory.
    fn watch(&mut self, pids: &[u32], memory_bytes: u64);

    /// A confined job is stopped except while the grader waits for it.
    fn set_frozen(&mut self, is_frozen: bool);

    /// The processor time of all ranks.
    fn cpu_time(&mut self) -> Option<Duration>;

    /// Words on why the ranks have not started, and what to try.
    fn explain_start(&mut self) -> String;

    /// Readies the ranks' board for a job that has a schedule.
    fn clear_board(&mut self) -> Outcome<()>;

    /// Brings these `stretches` of the grader's `arena` to the rank, unless it shares that.
    fn send_arrays(&mut self, _rank: usize, _arena: &File, _stretches: &[Range<u64>]) -> Outcome<()> {
        Ok(())
    }

    /// The way back.
    fn fetch_arrays(&mut self, _rank: usize, _arena: &File, _stretches: &[Range<u64>]) -> Outcome<()> {
        Ok(())
    }

    /// Where a rank runs, if there are several places, and by how many nanoseconds the clock there is ahead.
    fn host(&self, _rank: usize) -> Option<(&str, i64)> {
        None
    }

    /// How long a message may be on its way while no rank can tell.
    fn transit_time(&self) -> Duration {
        Duration::ZERO
    }

    /// Fails if a host or a link between two has been lost.
    fn check_links(&mut self) -> Outcome<()> {
        Ok(())
    }
}
