//! Puts findings on the user's lines and into the user's names, and tells the host's mistakes from their effects.

use std::rc::Rc;

use parlab_cuda::{Finding, FindingKind, Kernel, ParameterKind};
use parlab_sim as sim;

use super::launches::BY_CHEVRONS;
use super::memory::LABEL;
use super::state::{Allocation, FailedCall, Session};
use super::watch::page_bytes;
use super::work::{Launch, Region};
use crate::channel::{Call, Order};
use crate::places::Place;
use crate::source::Statement;
use crate::status::{Failure, Outcome, Status};

/// A card hands out memory in pieces of this size, and notices an overrun only beyond the piece.
const UNNOTICED_OVERRUN_BYTES: u64 = 2 << 20;
/// The greatest `sizeof` that a count is taken to lack.
const MAX_ELEMENT_BYTES: u64 = 256;

impl Session {
    pub(super) fn place_of(&mut self, call: &Call) -> Option<Place> {
        self.places.of(&call.stack).into_iter().next()
    }

    /// " at a.cu:12", or nothing.
    pub(super) fn at(&mut self, call: &Call) -> String {
        self.place_of(call).map(|place| format!(" at {place}")).unwrap_or_default()
    }

    pub(super) fn statement(&mut self, call: &Call) -> Option<Statement> {
        let place = self.place_of(call)?;
        Statement::at(&self.places, &place)
    }

    pub(super) fn variable_of(&mut self, allocation: &Allocation) -> Option<String> {
        if let Some(name) = &allocation.name {
            return Some(name.to_string());
        }
        Some(self.statement(&allocation.made)?.allocated_variable(&allocation.made.name)?.to_owned())
    }

    pub(super) fn name_of(&mut self, allocation: &Allocation) -> String {
        match self.variable_of(allocation) {
            Some(name) => format!("`{name}`"),
            None => format!("the memory allocated{}", self.at(&allocation.made)),
        }
    }

    /// `text` with a name for each of the simulator's labels.
    pub(super) fn with_names(&mut self, text: &str) -> String {
        let mut parts = text.split(LABEL);
        let mut named = parts.next().unwrap_or_default().to_owned();
        for part in parts {
            let (start, rest) =
                part.split_at(part.find(|letter: char| !letter.is_ascii_digit()).unwrap_or(part.len()));
            let allocation = start.parse().ok().and_then(|start| self.allocations.get(&start)).cloned();
            named.truncate(named.trim_end_matches('`').len());
            named +=
                &allocation.map_or("the host's memory".to_owned(), |allocation| self.name_of(&allocation));
            named += rest.trim_start_matches('`');
        }
        named
    }

    fn finding(&mut self, kind: FindingKind, call: &Call, mut message: String) -> Finding {
        let places = self.places.of(&call.stack);
        if let Some(caller) = places.get(1) {
            message += &format!(" This line was reached from {caller}.");
        }
        let (file, line) = places.into_iter().next().map(|place| (place.file, place.line)).unzip();
        Finding { file: file.unwrap_or_default(), line, ..Finding::new(kind, None, message) }
    }

    /// Logs a finding on the line of `call`.
    pub(super) fn report(
        &mut self,
        kind: FindingKind,
        call: &Call,
        other: Option<&Rc<Call>>,
        about: Option<&Allocation>,
        message: String,
    ) {
        let mut finding = self.finding(kind, call, message);
        finding.buffer = about.and_then(|allocation| self.variable_of(allocation));
        if let Some(other) = other.and_then(|other| self.place_of(other)) {
            finding.set_other(other.file, other.line);
        }
        self.log().add_finding(finding);
    }

    /// Logs a finding on the call in hand, which is to fail with `status`.
    pub(super) fn refuse(&mut self, status: Status, kind: FindingKind, message: String) -> Failure {
        self.report(kind, &Rc::clone(&self.call), None, None, message);
        Failure::Reported(status)
    }

    pub(super) fn stop_for(&mut self, reason: &str) -> Failure {
        self.log().lacking = Some(reason.to_owned());
        Failure::Stop
    }

    pub(super) fn lack(&mut self, what: &str) -> Failure {
        let at = self.at(&Rc::clone(&self.call));
        self.stop_for(&format!(
            "the simulator does not have {what}, which the program needs{at}; run it on a card"
        ))
    }

    /// The simulator knows the line of a kernel, and not that of a copy.
    pub(super) fn report_of_transfer(&mut self, findings: Vec<Finding>) {
        for found in findings {
            let message = self.with_names(&found.message);
            let mut finding = self.finding(found.kind, &Rc::clone(&self.call), message);
            found.line.inspect(|&line| finding.set_other(found.file, line));
            self.log().add_finding(finding);
        }
    }

    pub(super) fn caution_of_junk(&mut self, from: &Region) {
        let Some(allocation) = from.allocation.and_then(|start| self.allocations.get(&start)).cloned() else {
            return;
        };
        let message = format!(
            "This copies {} to the host, but nothing has written to it, so the host gets junk. Check that the kernel \
             ran, and that the copy is meant to go this way.",
            self.name_of(&allocation)
        );
        let caution = self.finding(FindingKind::UnsetMemory, &Rc::clone(&self.call), message);
        self.log().add_caution(caution);
    }

    pub(super) fn report_of_kernel(
        &mut self,
        kernel: &Kernel,
        launch: &Launch,
        outcome: sim::Outcome,
    ) -> Outcome {
        let stopper = outcome.stopped_by().map(|finding| finding.kind);
        for finding in outcome.findings {
            // A card would have stopped there, and the simulator has gone on with a made-up value.
            if self.context.crash.is_some() && stopper != Some(finding.kind) {
                continue;
            }
            let near = finding.address.and_then(|address| self.allocation_near(address)).cloned();
            self.context.crash = self.context.crash.or(crash_on_a_card(&finding, near.as_ref(), stopper));
            // NVIDIA's own kernels go beyond the memory model, and read padding.
            let is_libraries = finding.line.is_none()
                && matches!(
                    finding.kind,
                    FindingKind::SharedRace
                        | FindingKind::GlobalRace
                        | FindingKind::UnsetMemory
                        | FindingKind::UnsetVariable
                );
            let is_explained = finding.kind == FindingKind::OutOfBounds
                && near.is_some_and(|allocation| self.blame_count_in(kernel, launch, &allocation));
            if !is_libraries && !is_explained {
                let finding = self.in_users_terms(finding);
                let finding = self.blame_host_pointer(kernel, launch, finding)?;
                self.log().add_finding(finding);
            }
        }
        for caution in outcome.cautions.into_iter().filter(|caution| caution.line.is_some()) {
            let caution = self.in_users_terms(caution);
            self.log().add_caution(caution);
        }
        Ok(())
    }

    fn in_users_terms(&mut self, mut finding: Finding) -> Finding {
        finding.message = self.with_names(&finding.message);
        finding.buffer = finding.buffer.map(|buffer| self.with_names(&buffer).replace('`', ""));
        if finding.line.is_none()
            && let Some(place) = self.place_of(&Rc::clone(&self.call))
        {
            (finding.file, finding.line) = (place.file, Some(place.line));
        }
        finding
    }

    fn blame_host_pointer(
        &mut self,
        kernel: &Kernel,
        launch: &Launch,
        mut finding: Finding,
    ) -> Outcome<Finding> {
        let is_wild =
            |&address: &u64| sim::is_host_address(address) && self.allocation_near(address).is_none();
        let Some(address) = finding.address.filter(is_wild) else { return Ok(finding) };
        if self.order(&Order::Probe(address / page_bytes() * page_bytes()))? == 0 {
            return Ok(finding);
        }
        let pointers = pointer_arguments(kernel, launch)
            .filter(|&(_, pointer, _)| address.wrapping_sub(pointer) < 1 << 32);
        let parameter = pointers.max_by_key(|&(_, pointer, _)| pointer).map(|(name, ..)| name.to_owned());
        let access = finding.message.split(" address ").next().unwrap_or_default();
        let through = parameter.as_ref().map_or("a pointer".to_owned(), |name| format!("`{name}`"));
        finding.message = format!(
            "{access} memory of the host through {through}. A kernel cannot reach what comes from malloc, `new` or a \
             variable of the host: allocate with cudaMalloc and copy the data there, or use cudaMallocManaged."
        );
        (finding.kind, finding.buffer) = (FindingKind::HostMemoryOnDevice, parameter);
        if let Some(launch) = self.place_of(&Rc::clone(&self.call)) {
            finding.set_other(launch.file, launch.line);
        }
        Ok(finding)
    }

    /// For a kernel that has overrun `allocation`.
    fn blame_count_in(&mut self, kernel: &Kernel, launch: &Launch, allocation: &Allocation) -> bool {
        let is_wide = pointer_arguments(kernel, launch)
            .any(|(_, pointer, element)| pointer == allocation.start && element > 1);
        let integers =
            kernel.parameters.iter().zip(&launch.arguments).filter(
                |(parameter, _)| matches!(parameter.kind, ParameterKind::Scalar(ty) if !ty.is_float()),
            );
        let is_passed = integers.into_iter().any(|(_, bytes)| number(bytes) == allocation.bytes);
        is_wide && self.blame_count(allocation, is_passed)
    }

    /// Reports an allocation that has proved too small, if its size is a count: by the text, or since a kernel
    /// `is_passed` the same number.
    pub(super) fn blame_count(&mut self, allocation: &Allocation, is_passed: bool) -> bool {
        let (made, function) = (&allocation.made, &allocation.made.name);
        let statement = self.statement(made).filter(|_| allocation.name.is_none());
        let size = statement.as_ref().and_then(|statement| {
            statement
                .argument(function, 1)
                .filter(|size| statement.is_count(size) || is_passed && !statement.is_in_bytes(size))
        });
        let Some(size) = size else { return false };
        let call = Rc::clone(&self.call);
        let message = format!(
            "{function} takes a size in bytes, but `{size}` counts elements. So {} has only {} bytes, and the call{} \
             runs past its end. Multiply by the `sizeof` of an element.",
            self.name_of(allocation),
            allocation.bytes,
            self.at(&call)
        );
        self.report(FindingKind::CountForBytes, made, Some(&call), Some(allocation), message);
        true
    }

    /// Reports a copy or a fill that covers an even share of its allocation, if the text says that its size is a count.
    pub(super) fn check_for_count(&mut self, ends: &[Region]) {
        let is_share = |end: &Region| {
            let allocation =
                self.allocations.get(&end.start).filter(|_| end.height == 1 && end.depth == 1)?;
            let is_even = allocation.bytes.is_multiple_of(end.width);
            (is_even && (2..=MAX_ELEMENT_BYTES).contains(&(allocation.bytes / end.width)))
                .then(|| allocation.clone())
        };
        let Some(allocation) = ends.iter().find_map(is_share) else { return };
        let call = Rc::clone(&self.call);
        if !self.sizes_looked_at.insert(call.stack.clone()) {
            return;
        }
        let Some(statement) = self.statement(&call) else { return };
        if let Some(size) = statement.argument(&call.name, 2).filter(|size| statement.is_count(size)) {
            let message = format!(
                "{} takes a size in bytes, but `{size}` counts elements. So it covers only {} of the {} bytes of {}. \
                 Multiply by the `sizeof` of an element.",
                call.name,
                ends[0].width,
                allocation.bytes,
                self.name_of(&allocation)
            );
            self.report(FindingKind::CountForBytes, &call, None, Some(&allocation), message);
        }
    }

    /// A status says little, so the reason for a failure that the program has seen is a note.
    pub(super) fn explain(&mut self, failed: &FailedCall) {
        if !failed.reason.is_empty() {
            let what = if failed.is_by_chevrons() { "the launch" } else { &failed.call.name };
            let note = format!(
                "{what}{} failed with {}: {}",
                self.at(&failed.call),
                failed.status.name(),
                failed.reason
            );
            self.log().add_note(note);
        }
    }

    pub(super) fn report_unchecked_errors(&mut self) {
        for failed in std::mem::take(&mut self.unchecked) {
            let (call, status) = (&failed.call, failed.status.name());
            let reason =
                if failed.reason.is_empty() { String::new() } else { format!(": {}", failed.reason) };
            let message = if failed.is_by_chevrons() {
                format!(
                    "This kernel never ran, and nothing checked. The launch failed with {status}{reason}. A launch \
                     returns no status, and a wait does not either: call cudaGetLastError() after it."
                )
            } else if self.statement(call).is_some_and(|statement| statement.drops_result_of(&call.name)) {
                format!("{} failed with {status}{reason}. Nothing checked its result.", call.name)
            } else {
                self.explain(&failed);
                continue;
            };
            self.report(FindingKind::UncheckedError, call, None, None, message);
        }
    }
}

impl FailedCall {
    fn is_by_chevrons(&self) -> bool {
        self.call.operation == "launch" && self.call.words[10] == BY_CHEVRONS
    }
}

fn number(bytes: &[u8]) -> u64 {
    bytes.iter().rfold(0, |number, &byte| number << 8 | u64::from(byte))
}

/// The name, the value and the size of the pointee of each pointer that a launch passes.
fn pointer_arguments<'a>(
    kernel: &'a Kernel,
    launch: &'a Launch,
) -> impl Iterator<Item = (&'a str, u64, usize)> {
    kernel.parameters.iter().zip(&launch.arguments).filter_map(|(parameter, bytes)| match parameter.kind {
        ParameterKind::Pointer { pointee_bytes, .. } => {
            Some((parameter.name.as_str(), number(bytes), pointee_bytes))
        }
        _ => None,
    })
}

/// The sticky error that a card would have after this finding. Most findings it would not notice.
fn crash_on_a_card(
    finding: &Finding,
    near: Option<&Allocation>,
    stopper: Option<FindingKind>,
) -> Option<Status> {
    let is_far = |address: u64| match near {
        Some(allocation) => {
            let reach = allocation.range().end + UNNOTICED_OVERRUN_BYTES;
            !(allocation.start.saturating_sub(UNNOTICED_OVERRUN_BYTES)..reach).contains(&address)
        }
        None => finding.buffer.is_none(),
    };
    match finding.kind {
        FindingKind::OutOfBounds => finding.address.is_some_and(is_far).then_some(Status::IllegalAddress),
        FindingKind::Misaligned => Some(Status::MisalignedAddress),
        FindingKind::AssertionFailed => Some(Status::Assert),
        FindingKind::StackOverflow => Some(Status::IllegalAddress),
        kind => (stopper == Some(kind)).then_some(Status::LaunchFailure),
    }
}
