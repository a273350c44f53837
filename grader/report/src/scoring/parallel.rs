//! The points for sharing the work.

use parlab_base::format::{duration, figure, grouped, trimmed};

use super::share::{Award, along};
use crate::sharing::{SharedAmong, Sharing};

pub(super) fn award(sharing: Option<&Sharing>) -> Award {
    let Some(sharing @ Sharing { input, work, chain, none_at, full_at, remark, .. }) = sharing else {
        return (None, "the sharing of the work has not been measured; grade it again".to_owned());
    };
    let remark = remark.as_ref().map(|remark| format!("{remark}; ")).unwrap_or_default();
    if *chain <= 0.0 {
        return (Some(0.0), format!("on {input}, {remark}so no sharing of the work was seen"));
    }
    let count = |amount: &f64| grouped(*amount as u64);
    let measured = match sharing.among {
        SharedAmong::Threads => {
            format!("{} of processor time over a longest chain of {}", duration(*work), duration(*chain))
        }
        SharedAmong::GpuThreads => {
            format!("{} instructions over a longest chain of {}", count(work), count(chain))
        }
        SharedAmong::Ranks => {
            format!("{} of computing over the busiest rank's {}", duration(*work), duration(*chain))
        }
        SharedAmong::Senders => {
            format!("{} bytes to send over the busiest rank's {}", count(work), count(chain))
        }
    };
    let parallelism = sharing.parallelism();
    let reason = format!(
        "on {input}, {measured} is a parallelism of {}; {remark}up to {} earns nothing, and {} earns full points",
        figure(parallelism),
        trimmed(*none_at),
        trimmed(*full_at)
    );
    (Some(along(parallelism, *none_at, *full_at)), reason)
}
