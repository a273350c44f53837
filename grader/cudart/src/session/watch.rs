//! Catches the host at memory that a kernel or a copy may still be using.
//!
//! The pages of each such use are closed until the host has waited for it: wholly if it writes, and to writing if it
//! reads. A fault on one of them is judged by its exact address.

use std::ops::Range;
use std::rc::Rc;

use libc::{PROT_NONE, PROT_READ, PROT_WRITE};
use parlab_cuda::FindingKind;
use parlab_sim as sim;

use super::state::{Kind, PendingUse, Session};
use crate::channel::Order;
use crate::status::Outcome;

/// The separate runs of pages that are closed for one use. Each costs the system a mapping.
const MAX_RUNS: usize = 64;

pub(super) fn page_bytes() -> u64 {
    // SAFETY: this only reads a number.
    unsafe { libc::sysconf(libc::_SC_PAGESIZE) as u64 }
}

/// The runs of pages that hold `ranges`, as far as they lie `within`.
fn pages(ranges: &[Range<u64>], within: &Range<u64>, page: u64) -> Vec<Range<u64>> {
    let mut runs: Vec<Range<u64>> = Vec::new();
    for range in ranges {
        let run =
            (range.start / page * page).max(within.start)..range.end.next_multiple_of(page).min(within.end);
        match runs.last_mut() {
            _ if run.is_empty() => {}
            Some(last) if last.end >= run.start => last.end = run.end,
            _ => runs.push(run),
        }
    }
    runs.truncate(MAX_RUNS);
    runs
}

fn holds(ranges: &[Range<u64>], address: u64) -> bool {
    ranges
        .get(ranges.partition_point(|range| range.end <= address))
        .is_some_and(|range| range.contains(&address))
}

impl Session {
    /// Notes that the latest work on `queue` uses these addresses of an allocation.
    pub(super) fn watch(
        &mut self,
        queue: sim::Stream,
        allocation: Option<u64>,
        ranges: Vec<Range<u64>>,
        writes: bool,
        what: &str,
    ) -> Outcome {
        let found = allocation.and_then(|start| self.allocations.get(&start));
        let Some(allocation) = found.filter(|found| !found.kind.is_device_only() && found.freed.is_none())
        else {
            return Ok(());
        };
        let (done, call, start, page) =
            (self.machine.record(queue)?, Rc::clone(&self.call), allocation.start, page_bytes());
        let repeated =
            |old: &&mut PendingUse| (old.queue, old.writes) == (queue, writes) && old.ranges == ranges;
        if let Some(old) = self.context.pending.iter_mut().find(repeated) {
            (old.done, old.call, old.what) = (done, call, what.to_owned());
            return Ok(());
        }
        // The program's own memory shares its first and last page with other things.
        let within = match allocation.kind == Kind::Registered || self.mirrored.contains(&start) {
            true => start.next_multiple_of(page)..allocation.range().end / page * page,
            false => 0..u64::MAX,
        };
        let pages = pages(&ranges, &within, page);
        let hull = pages.first().zip(pages.last()).map(|(first, last)| first.start..last.end);
        self.context.pending.push(PendingUse {
            allocation: start,
            ranges,
            pages,
            writes,
            queue,
            done,
            what: what.to_owned(),
            call,
        });
        hull.map_or(Ok(()), |hull| self.close(&hull))
    }

    fn protect(&mut self, pages: &Range<u64>, protection: i32) -> Outcome {
        self.order(&Order::Protect { start: pages.start, bytes: pages.end - pages.start, protection })
            .map(drop)
    }

    /// Closes the pages within `part` that the pending uses need closed.
    fn close(&mut self, part: &Range<u64>) -> Outcome {
        for (writes, protection) in [(false, PROT_READ), (true, PROT_NONE)] {
            let uses = self.context.pending.iter().filter(|pending| pending.writes == writes);
            let mut runs: Vec<_> = uses.flat_map(|pending| pending.pages.iter().cloned()).collect();
            runs.retain(|run| run.start < part.end && part.start < run.end);
            runs.sort_by_key(|run| run.start);
            runs.dedup_by(|next, last| {
                (next.start <= last.end).then(|| last.end = last.end.max(next.end)).is_some()
            });
            runs.iter().try_for_each(|run| {
                self.protect(&(run.start.max(part.start)..run.end.min(part.end)), protection)
            })?;
        }
        Ok(())
    }

    fn stop_watching(&mut self, is_over: impl Fn(&sim::Machine, &PendingUse) -> bool) -> Outcome {
        let over = self.context.pending.extract_if(.., |pending| is_over(&self.machine, pending));
        let hulls: Vec<_> =
            over.filter_map(|over| Some(over.pages.first()?.start..over.pages.last()?.end)).collect();
        hulls
            .iter()
            .try_for_each(|hull| self.protect(hull, PROT_READ | PROT_WRITE).and_then(|()| self.close(hull)))
    }

    pub(super) fn stop_watching_finished(&mut self) -> Outcome {
        self.stop_watching(|machine, pending| machine.has_waited_for(&pending.done))
    }

    /// Does `work` with the pages of an allocation open, since it stands for the device.
    pub(super) fn unwatched<T>(
        &mut self,
        allocation: Option<u64>,
        work: impl FnOnce(&mut Self) -> Outcome<T>,
    ) -> Outcome<T> {
        let uses = self.context.pending.iter().filter(|pending| Some(pending.allocation) == allocation);
        let runs = uses.flat_map(|pending| pending.pages.iter().cloned());
        let Some(hull) = runs.reduce(|a, b| a.start.min(b.start)..a.end.max(b.end)) else {
            return work(self);
        };
        self.protect(&hull, PROT_READ | PROT_WRITE)?;
        let result = work(self)?;
        self.close(&hull).map(|()| result)
    }

    /// Judges a fault, and opens its page. Returns false if the page was not closed by this.
    pub(super) fn judge_touch(&mut self, address: u64) -> Outcome<bool> {
        let closing = || self.context.pending.iter().filter(|pending| holds(&pending.pages, address));
        if closing().next().is_none() {
            // Another thread's wait may have opened the page since the fault.
            let found = self.allocation_near(address).filter(|found| found.range().contains(&address));
            return Ok(found.is_some_and(|found| {
                found.freed.is_none() && (found.kind == Kind::Pinned || found.kind.is_managed())
            }));
        }
        // On a page that is open to reading, the fault was a write. Any other is opened that far, and tried again.
        let writes = closing().any(|pending| pending.writes);
        let Some(raced) =
            closing().rfind(|pending| pending.writes == writes && holds(&pending.ranges, address))
        else {
            let page = address / page_bytes() * page_bytes();
            for pending in self.context.pending.iter_mut().filter(|pending| pending.writes == writes) {
                let around = |run: &Range<u64>| {
                    [run.start..run.end.min(page), run.start.max(page + page_bytes())..run.end]
                };
                pending.pages = pending.pages.iter().flat_map(around).filter(|run| !run.is_empty()).collect();
            }
            let page = page..page + page_bytes();
            return self
                .protect(&page, PROT_READ | PROT_WRITE)
                .and_then(|()| self.close(&page))
                .map(|()| true);
        };
        let (allocation, other, what) =
            (self.allocations[&raced.allocation].clone(), Rc::clone(&raced.call), raced.what.clone());
        let message = format!(
            "The host {} byte {} of {} while {what}, queued{}, may still be {} it. Wait first, with \
             cudaDeviceSynchronize() or cudaStreamSynchronize().",
            if writes { "uses" } else { "writes" },
            address - allocation.start,
            self.name_of(&allocation),
            self.at(&other),
            if writes { "writing" } else { "reading" },
        );
        self.report(
            FindingKind::MissingWait,
            &Rc::clone(&self.call),
            Some(&other),
            Some(&allocation),
            message,
        );
        self.stop_watching(|_, pending| pending.allocation == allocation.start).map(|()| true)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranges_become_runs_of_whole_pages_within_bounds() {
        let ranges = [3..4, 12..21, 45..46, 70..71];
        assert_eq!(pages(&ranges, &(0..u64::MAX), 10), [0..30, 40..50, 70..80]);
        assert_eq!(pages(&ranges, &(10..70), 10), [10..30, 40..50]);
        assert_eq!([3, 4, 20, 99].map(|address| holds(&ranges, address)), [true, false, true, false]);
    }
}
