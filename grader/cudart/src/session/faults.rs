//! The program's end: by a signal, or by `exit`.

use std::collections::BTreeMap;
use std::rc::Rc;

use parlab_base::format::{counted, grouped};
use parlab_cuda::FindingKind;

use super::memory::how_to_free;
use super::state::{Allocation, Kind, Session};

use crate::status::{Failure, Outcome};

/// The stacks whose lines are looked up for leaks.
const MAX_LEAKING_STACKS: usize = 32;

impl Session {
    /// Succeeds if the program may go on.
    pub(super) fn fault(&mut self) -> Outcome {
        let call = Rc::clone(&self.call);
        let [signal, address, lacks_address, is_in_stack, ..] = call.words;
        let is_access = matches!(signal as i32, libc::SIGSEGV | libc::SIGBUS);
        if is_access && lacks_address == 0 && self.judge_touch(address)? {
            return Ok(());
        }
        self.log().parted = true;
        self.log().crashed = true;
        let addresses = if lacks_address != 0 { &call.words[4..] } else { &call.words[1..2] };
        let suits =
            |found: &&Allocation| found.kind.is_device_only() || found.freed.is_some() && lacks_address == 0;
        let mut suspects: Vec<_> = addresses
            .iter()
            .filter_map(|&address| self.allocation_near(address).filter(suits).cloned())
            .collect();
        suspects.sort_by_key(|suspect| suspect.start);
        suspects.dedup_by_key(|suspect| suspect.start);
        if is_access && !suspects.is_empty() {
            self.report_touch(suspects);
            return Err(Failure::Leaving);
        }
        let what = match signal as i32 {
            _ if is_access && is_in_stack != 0 => {
                "ran out of stack. Take large arrays from malloc or std::vector, and check that every recursion ends"
            }
            _ if is_access && lacks_address == 0 && address < 4096 => {
                "used a null pointer. Check that the memory was allocated, or the file opened"
            }
            _ if is_access => {
                "touched memory that is not its own. Check the index, and the size that was allocated"
            }
            libc::SIGFPE => "divided an integer by zero",
            libc::SIGILL => "ran an illegal instruction, as happens when a function lacks its `return`",
            _ => "aborted. What it printed last may say why",
        };
        self.report(FindingKind::HostCrash, &call, None, None, format!("The host's code {what}."));
        Err(Failure::Leaving)
    }

    /// Several registers may point into the device's memory. Then the line itself may say which one is meant.
    fn report_touch(&mut self, mut suspects: Vec<Allocation>) {
        let call = Rc::clone(&self.call);
        if suspects.len() > 1 {
            let statement = self.statement(&call);
            suspects.retain(|suspect| {
                self.variable_of(suspect)
                    .zip(statement.as_ref())
                    .is_some_and(|(name, line)| line.mentions(&name))
            });
        }
        let only = suspects.first().filter(|_| suspects.len() == 1);
        let name = only.map(|allocation| self.name_of(allocation));
        if let Some(freed) =
            only.filter(|found| !found.kind.is_device_only()).and_then(|found| found.freed.as_ref())
        {
            let message =
                format!("The host uses {}, which was freed{}.", name.unwrap_or_default(), self.at(freed));
            return self.report(FindingKind::UseAfterFree, &call, Some(freed), only, message);
        }
        let message = format!(
            "The host uses {}memory of the device, which it cannot reach. Copy to or from it with cudaMemcpy, and free \
             it with cudaFree; or allocate it with cudaMallocManaged, which both sides can use.",
            name.map(|name| format!("{name}. That is ")).unwrap_or_default()
        );
        let made = only.filter(|found| found.name.is_none()).map(|found| &found.made);
        self.report(FindingKind::DeviceMemoryOnHost, &call, made, only, message);
    }

    pub(super) fn exit(&mut self, status: i32) -> Outcome {
        self.log().parted = true;
        if let Some((_, launch)) = self.context.printed.take() {
            let message = "This kernel prints, but the program ends without waiting for it, so on a card too nothing \
                           appears. Call cudaDeviceSynchronize() after the launch.";
            self.report(FindingKind::MissingWait, &launch, None, None, message.to_owned());
        }
        // A program that gives up need not tidy up.
        if status == 0 && self.context.crash.is_none() {
            self.report_leaks(|_| true);
        }
        Err(Failure::Leaving)
    }

    pub(super) fn report_leaks(&mut self, counts: impl Fn(&Allocation) -> bool) {
        let is_owed = |kind| !matches!(kind, Kind::Variable | Kind::ManagedVariable | Kind::Registered);
        let mut by_stack: BTreeMap<Vec<u64>, (Allocation, usize, u64)> = BTreeMap::new();
        for leak in self
            .allocations
            .values()
            .filter(|found| found.freed.is_none() && is_owed(found.kind) && counts(found))
        {
            let (_, count, bytes) =
                by_stack.entry(leak.made.stack.clone()).or_insert_with(|| (leak.clone(), 0, 0));
            (*count, *bytes) = (*count + 1, *bytes + leak.bytes);
        }
        for (first, count, bytes) in by_stack.into_values().take(MAX_LEAKING_STACKS) {
            let what = match self.variable_of(&first) {
                _ if count > 1 => format!(
                    "{} from this line, {} bytes in all, are",
                    counted(count, "allocation", "allocations"),
                    grouped(bytes)
                ),
                Some(name) => format!("`{name}` ({} bytes) is", grouped(bytes)),
                None => format!("The allocation of {} bytes from this line is", grouped(bytes)),
            };
            let message =
                format!("{what} never freed. When you are done with it, {}.", how_to_free(first.kind));
            self.report(FindingKind::Leak, &first.made, None, Some(&first), message);
        }
    }
}
