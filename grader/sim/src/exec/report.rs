//! Collects findings: one for each kind, place and buffer, with the words that name them.

use super::Setup;
use crate::memory::Global;
use crate::race::{AccessKind, AccessRecord};
use crate::site::Site;
use crate::{Finding, FindingKind, limits};

/// What a finding is about.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Object {
    /// A register, or no memory at all.
    #[default]
    Nothing,
    Buffer(u32),
    Shared(u32),
    Local(u32),
    Arguments,
    /// The source of a shuffle that did not take part.
    AbsentLane,
}

#[derive(Clone, Copy)]
pub(super) struct Fault {
    pub kind: FindingKind,
    pub site: Site,
    pub other_site: Site,
    pub object: Object,
    pub block: u64,
    pub thread: u32,
    /// Of a bad access that is not to shared or local memory.
    pub address: Option<u64>,
}

/// The names that a message is made from.
pub(super) struct MessageParts {
    /// Such as "thread 3 of block (1, 2)".
    pub who: String,
    /// Such as "shared array `tile`".
    pub name: String,
}

#[derive(Default)]
pub(super) struct FindingLog {
    found: Vec<(Fault, Finding)>,
}

impl Fault {
    /// A fault of one thread at one place, which concerns no memory.
    pub fn new(kind: FindingKind, site: Site, block: u64, thread: u32) -> Self {
        Self { kind, site, other_site: 0, object: Object::Nothing, block, thread, address: None }
    }

    fn repeats(&self, other: &Fault) -> bool {
        let lines = |fault: &Fault| match fault.kind {
            FindingKind::UnsetMemory | FindingKind::UnsetVariable => (fault.site, 0),
            _ => (fault.site.min(fault.other_site), fault.site.max(fault.other_site)),
        };
        self.kind == other.kind && self.object == other.object && lines(self) == lines(other)
    }
}

impl FindingLog {
    /// What stops a kernel is kept even when the report is full.
    fn admits(&self, fault: &Fault) -> bool {
        (self.found.len() < limits::MAX_FINDINGS || fault.kind.can_stop_kernel())
            && !self.found.iter().any(|(known, _)| known.repeats(fault))
    }

    /// Adds a finding unless it repeats one. Only then is its message written.
    pub fn add(
        &mut self,
        setup: &Setup,
        global: &Global,
        fault: Fault,
        message: impl FnOnce(&MessageParts) -> String,
    ) {
        if !self.admits(&fault) {
            return;
        }
        let buffer = object_name(setup, global, fault.object);
        let name = match (fault.object, &buffer) {
            (Object::Shared(_), Some(name)) => format!("shared memory `{name}`"),
            (_, Some(name)) => format!("`{name}`"),
            (Object::Local(_), None) => "a local array or struct".to_owned(),
            (Object::Arguments, None) => "the kernel's arguments".to_owned(),
            (_, None) => "a variable".to_owned(),
        };
        let file = setup.program.file(fault.site).unwrap_or(&setup.kernel.file);
        let finding = Finding {
            kind: fault.kind,
            file: file.to_owned(),
            other_file: setup
                .program
                .file(fault.other_site)
                .filter(|&other| other != file)
                .map(str::to_owned),
            address: fault.address,
            line: setup.program.line(fault.site),
            other_line: setup.program.line(fault.other_site),
            kernel: Some(setup.kernel.source_name.clone()),
            thread: Some(setup.thread_index(fault.thread)),
            block: Some(setup.block_index(fault.block)),
            buffer,
            message: message(&MessageParts { who: who(setup, fault.block, fault.thread), name }),
        };
        self.found.push((fault, finding));
    }

    /// Adds a race at byte `offset` of `object` between `now` and `earlier`.
    #[cold]
    pub fn add_race(
        &mut self,
        setup: &Setup,
        global: &Global,
        object: Object,
        offset: u32,
        [now, earlier]: [AccessRecord; 2],
    ) {
        let shared = matches!(object, Object::Shared(_));
        let kind = if shared { FindingKind::SharedRace } else { FindingKind::GlobalRace };
        let (block, other_block) = (u64::from(now.block - 1), u64::from(earlier.block - 1));
        let fault =
            Fault { other_site: earlier.site(), object, ..Fault::new(kind, now.site(), block, now.thread()) };
        self.add(setup, global, fault, |MessageParts { who: this, name }| {
            let other = who(setup, other_block, earlier.thread());
            let place = setup.program.place(earlier.site(), now.site()).map(|place| format!(" on {place}")).unwrap_or_default();
            let advice = race_advice(setup, now, earlier);
            let (does, did) = (verb(now.kind()), verb(earlier.kind()));
            format!("{this} {does} byte {offset} of {name}, which {other} {did}{place}, and nothing decides which comes first. {advice}")
        });
    }

    pub fn absorb(&mut self, other: &mut FindingLog) {
        for (fault, finding) in other.found.drain(..) {
            if self.admits(&fault) {
                self.found.push((fault, finding));
            }
        }
    }

    /// The findings. A read that came too early also finds its memory unset, but the race is the cause.
    pub fn finish(self) -> Vec<Finding> {
        let races = self.found.iter().map(|(fault, _)| *fault);
        let races: Vec<_> = races
            .filter(|fault| matches!(fault.kind, FindingKind::SharedRace | FindingKind::GlobalRace))
            .collect();
        let follows_from_race = |fault: &Fault| {
            let same_read = |race: &Fault| {
                race.object == fault.object && [race.site, race.other_site].contains(&fault.site)
            };
            fault.kind == FindingKind::UnsetMemory && races.iter().any(same_read)
        };
        let kept = self.found.into_iter().filter(|(fault, _)| !follows_from_race(fault));
        let mut findings: Vec<_> = kept.map(|(_, finding)| finding).collect();
        while findings.len() > limits::MAX_FINDINGS {
            findings.remove(limits::MAX_FINDINGS - 1);
        }
        findings
    }
}

fn race_advice(setup: &Setup, now: AccessRecord, earlier: AccessRecord) -> &'static str {
    let either = |test: fn(AccessKind) -> bool| test(now.kind()) || test(earlier.kind());
    let both = |test: fn(AccessKind) -> bool| test(now.kind()) && test(earlier.kind());
    let same_line = now.site() == earlier.site();
    let same_warp = now.thread() / 32 == earlier.thread() / 32;
    if now.block != earlier.block {
        if now.is_block_scoped() || earlier.is_block_scoped() {
            "An atomic of block scope, such as atomicAdd_block(), is atomic only among the threads of one \
             block: use the one without `_block`."
        } else if either(AccessKind::updates) && either(AccessKind::stores) {
            "An atomic is safe only beside other atomics, and blocks run in any order: set the value before \
             the launch, or in a kernel of its own."
        } else if setup.program.has_fence {
            "A fence orders only what it stands between: write the data, call __threadfence(), and then set a \
             flag; the other block waits for that flag, calls __threadfence(), and only then uses the data."
        } else if either(AccessKind::is_volatile) {
            "`volatile` makes nothing atomic and puts nothing in order: update the value with an atomic, or \
             pass it on with __threadfence() and then a flag."
        } else {
            "Blocks run in any order and __syncthreads() does not join them: give each thread its own \
             element, use an atomic, or split the work into two kernels."
        }
    } else if both(AccessKind::is_volatile) {
        "`volatile` makes nothing atomic, and even the threads of one warp need not run in step: put \
         __syncthreads() or __syncwarp() between the two, or use an atomic if they update one value."
    } else if either(AccessKind::updates) && either(AccessKind::stores) {
        "An atomic is safe only beside other atomics: put __syncthreads() between the two."
    } else if same_line && both(AccessKind::writes) {
        "Give each thread its own element, or use an atomic."
    } else if same_line {
        "If several threads update one value, use an atomic. If one needs what another writes, put \
         __syncthreads() between the write and the read."
    } else if same_warp {
        "Even the threads of one warp need not run in step: put __syncthreads() or __syncwarp() \
         between the two, or use an atomic if they update one value."
    } else {
        "Put __syncthreads() between the two, or use an atomic if they update one value."
    }
}

fn verb(kind: AccessKind) -> &'static str {
    match (kind.updates(), kind.writes()) {
        (true, _) => "atomically updates",
        (false, true) => "writes",
        (false, false) => "reads",
    }
}

pub(super) fn object_name(setup: &Setup, global: &Global, object: Object) -> Option<String> {
    let name = match object {
        Object::Buffer(buffer) => Some(setup.buffer_name(global, buffer as usize)),
        Object::Shared(array) => setup.program.shared[array as usize].name.as_deref(),
        Object::Local(array) => setup.program.locals[array as usize].name.as_deref(),
        _ => None,
    };
    // A caller may give a buffer an empty label.
    name.filter(|name| !name.is_empty()).map(str::to_owned)
}

/// A thread, with as many coordinates as the launch uses.
pub(super) fn who(setup: &Setup, block: u64, thread: u32) -> String {
    let show = |[x, y, z]: [u32; 3], extent: [u32; 3]| match extent {
        [_, 1, 1] => x.to_string(),
        [_, _, 1] => format!("({x}, {y})"),
        _ => format!("({x}, {y}, {z})"),
    };
    let thread = show(setup.thread_index(thread), setup.launch.block);
    format!("thread {thread} of block {}", show(setup.block_index(block), setup.launch.grid))
}
