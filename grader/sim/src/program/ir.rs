//! A translated program: its routines, and the arrays that they use.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::atomic::AtomicU64;

use super::op::Op;
use super::{Input, Register};
use crate::site::Site;

#[derive(Default)]
pub(crate) struct Program {
    pub ops: Vec<Op>,
    /// The kernel first, then what it calls.
    pub routines: Vec<Routine>,
    /// What the first registers hold. No operation writes them.
    pub inputs: Vec<Input>,
    /// Registers in all. Each routine has its own, so a call moves nothing but its arguments.
    pub register_count: usize,
    /// For each site, its file and its line.
    pub lines: Vec<(u32, u32)>,
    pub files: BTreeMap<u32, String>,
    pub shared: Vec<Array>,
    /// The shared memory that the driver would keep for cooperative groups, if they ask for it.
    pub reserved_shared_bytes: u32,
    pub locals: Vec<Array>,
    /// The inputs from which a stored-to address may derive, or `None` if that cannot be told.
    pub written_inputs: Option<Vec<Register>>,
    pub has_fence: bool,
    /// True if it has an access that is atomic for the host too.
    pub has_system_scope: bool,
    /// True if a block may have to wait for its turn: to read a flag, to use an atomic's result, or for the heap.
    pub takes_turns: bool,
    /// What a block took lately, without checks and with them. It decides how many cores are used, and no result.
    pub usual_effort: [AtomicU64; 2],
    /// Present if the build is unoptimised and has a barrier: each kernel operation's post-dominator.
    pub(super) post_dominators: Option<Vec<Option<usize>>>,
}

#[derive(Default)]
pub(crate) struct Routine {
    pub ops: Range<usize>,
    /// The module's function, and the first operation of each of its instructions and of its end.
    pub function: usize,
    pub starts: Vec<usize>,
    pub params: Vec<Register>,
    pub results: Vec<Register>,
    pub registers: Range<Register>,
    /// The registers that might be read before they are written, and so start as unset.
    pub lasting: Range<Register>,
    /// Local memory for one call, a multiple of 16.
    pub frame_bytes: u32,
}

/// An array or variable in shared memory, or in a routine's frame.
#[derive(Clone, Debug)]
pub(crate) struct Array {
    /// `None` for a whole frame.
    pub name: Option<String>,
    pub start: u32,
    /// `None` for dynamic shared memory, whose size the launch gives.
    pub bytes: Option<u32>,
}

impl Program {
    pub fn watches_bypasses(&self) -> bool {
        self.post_dominators.is_some()
    }

    pub fn line(&self, site: Site) -> Option<u32> {
        self.lines.get(site as usize).map(|&(_, line)| line).filter(|&line| line != 0)
    }

    pub fn file(&self, site: Site) -> Option<&str> {
        self.line(site).and_then(|_| self.files.get(&self.lines[site as usize].0)).map(String::as_str)
    }

    /// Such as "line 5", with its file if that is not the file of `from`.
    pub fn place(&self, site: Site, from: Site) -> Option<String> {
        let file = self.file(site).filter(|&file| self.file(from).is_some_and(|own| own != file));
        Some(format!(
            "line {}{}",
            self.line(site)?,
            file.map(|file| format!(" of {file}")).unwrap_or_default()
        ))
    }
}
