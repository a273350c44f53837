//! What the system says of a solution's threads. The solution has no say in it.

use std::path::Path;
use std::time::Duration;

use parlab_base::os;

/// The unit of `/proc/PID/stat`.
const CLOCK_TICK: Duration = Duration::from_millis(10);

/// Processor times, without that of the harness's own thread.
#[derive(Debug, Clone, Copy)]
pub struct ThreadTimes {
    /// Of all threads, also those that have ended.
    pub total: Duration,
    /// The least that the busiest of the living threads has used.
    pub busiest: Duration,
}

impl ThreadTimes {
    /// Of a process that is frozen. Only Linux shows them.
    pub(crate) fn of(pid: u32) -> Option<Self> {
        let tasks = Path::new("/proc").join(pid.to_string()).join("task");
        let harness = tasks.join(pid.to_string());
        let others = std::fs::read_dir(&tasks).ok()?.flatten().map(|task| task.path());
        let busiest = others.filter(|task| *task != harness).filter_map(|task| at_least(&task)).max()?;
        Some(Self { total: os::cpu_time(pid)?.saturating_sub(at_least(&harness)?), busiest })
    }
}

fn at_least(task: &Path) -> Option<Duration> {
    let read = |file| Some(String::from_utf8_lossy(&std::fs::read(task.join(file)).ok()?).into_owned());
    let exact = read("schedstat").and_then(|text| text.split(' ').next()?.parse().ok());
    exact.filter(|&nanoseconds| nanoseconds > 0).map(Duration::from_nanos).or_else(|| {
        // A thread chooses its own name, which may hold spaces. Its user and system times are the 12th and 13th after it.
        let stat = read("stat")?;
        let times = stat.rsplit_once(')')?.1.split_whitespace().skip(11).take(2);
        let ticks: u32 = times.filter_map(|ticks| ticks.parse::<u32>().ok()).sum();
        Some(CLOCK_TICK * ticks.saturating_sub(2))
    })
}
