//! What stays the same throughout one launch.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::alu::LANES;
use crate::memory::{Bytes, Global, address};
use crate::program::{Input, Program};
use crate::{DEFAULT_INSTRUCTION_BUDGET, Error, Kernel, Launch, limits};

pub(crate) struct Setup<'a> {
    pub program: &'a Program,
    pub launch: &'a Launch<'a>,
    pub kernel: &'a Kernel,
    pub arguments: Bytes,
    pub threads: u32,
    pub shared_bytes: u32,
    /// The effort after which a block is taken to be in an endless loop.
    pub effort_limit: u64,
    /// The effort after which a block is left unfinished, through no fault of its own.
    pub give_up_after: Option<u64>,
    /// True if the launch must say exactly what it touched, because other streams exist.
    pub tracks_footprints: bool,
    grid_workspace: u64,
    /// The buffer of each of the module's variables.
    variables: &'a [Option<usize>],
    /// The buffers that the kernel may write, if that is known.
    written: Option<FxHashSet<usize>>,
    names: FxHashMap<usize, &'a str>,
}

impl<'a> Setup<'a> {
    /// Checks the launch against the card's limits and the kernel's signature.
    pub fn new(
        program: &'a Program,
        kernel: &'a Kernel,
        launch: &'a Launch<'a>,
        variables: &'a [Option<usize>],
        global: &Global,
    ) -> Result<Self, Error> {
        let threads = check_shape(kernel, launch)?;
        let pointers =
            launch.args.iter().map(|bytes| global.find(u64::from_le_bytes(bytes[..].try_into().ok()?)));
        let named = pointers.zip(launch.arg_names).rev().filter(|(_, name)| !name.is_empty());
        let mut setup = Self {
            program,
            launch,
            kernel,
            arguments: pack_arguments(kernel, launch)?,
            threads,
            shared_bytes: check_memory(program, kernel, launch)?,
            effort_limit: launch.options.instruction_budget.max(DEFAULT_INSTRUCTION_BUDGET) / 10,
            give_up_after: None,
            tracks_footprints: false,
            grid_workspace: global.grid_workspace.map_or(0, address::of_buffer),
            variables,
            written: None,
            names: named.filter_map(|(found, name)| Some((found?.0, name.as_str()))).collect(),
        };
        if !setup.checks() && launch.options.sampling.is_some_and(|sampling| sampling.block_effort.is_some())
        {
            setup.effort_limit = setup.effort_limit.max(launch.options.instruction_budget / setup.blocks());
        }
        setup.written = program.written_inputs.as_ref().map(|inputs| {
            let values = inputs.iter().map(|&input| setup.input(program.inputs[input as usize], 0, 0));
            values.filter_map(|value| Some(global.find(value)?.0)).collect()
        });
        Ok(setup)
    }

    #[inline]
    pub fn checks(&self) -> bool {
        self.launch.options.checks
    }

    pub fn runs_in_lockstep(&self) -> bool {
        let options = self.launch.options;
        options.shortcuts && !options.checks && !options.counters && !self.program.takes_turns
    }

    /// The effort that blocks may spend waiting, with nothing changing, before they are taken to be stuck.
    pub fn idle_limit(&self) -> u64 {
        (self.effort_limit / 4).min(self.launch.options.instruction_budget)
    }

    pub fn warps(&self) -> usize {
        (self.threads as usize).div_ceil(LANES)
    }

    pub fn blocks(&self) -> u64 {
        self.launch.grid.iter().map(|&extent| u64::from(extent)).product()
    }

    /// True if reads of the buffer must be recorded, since they might race.
    #[inline]
    pub fn watches_reads(&self, buffer: usize) -> bool {
        self.checks() && (self.tracks_footprints || self.may_write(buffer))
    }

    pub fn may_write(&self, buffer: usize) -> bool {
        self.written.as_ref().is_none_or(|written| written.contains(&buffer))
    }

    pub fn buffer_name<'g>(&'g self, global: &'g Global, buffer: usize) -> &'g str {
        self.names.get(&buffer).copied().unwrap_or(&global.buffers[buffer].label)
    }

    pub fn thread_index(&self, thread: u32) -> [u32; 3] {
        coordinates(thread.into(), self.launch.block)
    }

    pub fn block_index(&self, block: u64) -> [u32; 3] {
        coordinates(block, self.launch.grid)
    }

    /// What an input register holds in one thread of one block.
    pub fn input(&self, input: Input, block: u64, thread: u32) -> u64 {
        let lane = thread % 32;
        match input {
            Input::Value(value) => value,
            Input::Variable(index, offset) => self.variables[index]
                .map_or(0, |buffer| address::of_buffer(buffer).wrapping_add_signed(offset)),
            Input::Argument(offset, ty) => ty.extend(self.arguments.read(offset as usize, ty.bytes()).value),
            Input::GridSize(axis) => self.launch.grid[axis].into(),
            Input::BlockSize(axis) => self.launch.block[axis].into(),
            Input::DynamicSharedBytes => self.launch.dynamic_shared_bytes.into(),
            Input::GridWorkspace(shift) => self.grid_workspace >> shift & u64::from(u32::MAX),
            Input::BlockIndex(axis) => self.block_index(block)[axis].into(),
            Input::ThreadIndex(axis) => self.thread_index(thread)[axis].into(),
            Input::Lane => lane.into(),
            Input::Warp => (thread / 32).into(),
            Input::LaneMask(chosen) => {
                let parts = [(1u32 << lane) - 1, 1 << lane, !1 << lane];
                parts
                    .into_iter()
                    .zip(chosen)
                    .map(|(part, chosen)| if chosen { u64::from(part) } else { 0 })
                    .sum()
            }
        }
    }
}

fn coordinates(index: u64, extent: [u32; 3]) -> [u32; 3] {
    let [width, height, _] = extent.map(u64::from);
    [index % width, index / width % height, index / width / height].map(|coordinate| coordinate as u32)
}

/// Returns the threads in a block.
fn check_shape(kernel: &Kernel, launch: &Launch) -> Result<u32, Error> {
    for (what, extents, limits) in
        [("grid", launch.grid, limits::MAX_GRID), ("block", launch.block, limits::MAX_BLOCK)]
    {
        for ((axis, extent), limit) in ["x", "y", "z"].into_iter().zip(extents).zip(limits) {
            if extent == 0 || extent > limit {
                return Err(Error::InvalidLaunch(format!(
                    "the {what}'s {axis} size is {extent}, but a card allows 1 to {limit}"
                )));
            }
        }
    }
    let threads: u32 = launch.block.iter().product();
    match (kernel.max_threads, kernel.required_block) {
        _ if threads > limits::MAX_BLOCK_THREADS => Err(Error::InvalidLaunch(format!(
            "a block has {threads} threads, but a card allows {}",
            limits::MAX_BLOCK_THREADS
        ))),
        (Some(most), _) if threads > most => Err(Error::InvalidLaunch(format!(
            "a block has {threads} threads, but the kernel's __launch_bounds__ allow {most}"
        ))),
        (_, Some(required)) if required != launch.block => {
            Err(Error::InvalidLaunch(format!("the kernel requires blocks of {required:?}")))
        }
        _ => Ok(threads),
    }
}

/// Returns the bytes of shared memory that a block needs.
fn check_memory(program: &Program, kernel: &Kernel, launch: &Launch) -> Result<u32, Error> {
    let fixed = u64::from(kernel.static_shared_bytes);
    let shared = fixed.next_multiple_of(16) + u64::from(launch.dynamic_shared_bytes);
    for (what, bytes, limit) in [
        ("__shared__ arrays for each block", fixed, limits::MAX_STATIC_SHARED_BYTES),
        ("shared memory for each block", shared, limits::MAX_SHARED_BYTES),
        ("local arrays for each thread", program.routines[0].frame_bytes.into(), limits::MAX_LOCAL_BYTES),
    ] {
        if bytes > limit.into() {
            return Err(Error::InvalidLaunch(format!(
                "the kernel needs {bytes} bytes of {what}, but a card allows {limit}"
            )));
        }
    }
    Ok(shared as u32 + program.reserved_shared_bytes)
}

fn pack_arguments(kernel: &Kernel, launch: &Launch) -> Result<Bytes, Error> {
    let name = &kernel.source_name;
    let wanted = kernel.params.len();
    let given = launch.args.len();
    if wanted != given {
        return Err(Error::InvalidLaunch(format!(
            "`{name}` takes {wanted} arguments, but was given {given}"
        )));
    }
    let total = kernel.params.last().map_or(0, |last| last.offset.saturating_add(last.bytes));
    if total > limits::MAX_PARAM_BYTES {
        return Err(Error::InvalidLaunch(format!(
            "`{name}` takes {total} bytes of arguments, but a card allows {}",
            limits::MAX_PARAM_BYTES
        )));
    }
    let mut packed = Bytes::zeroed(total as usize);
    for (position, (param, arg)) in (1..).zip(kernel.params.iter().zip(launch.args)) {
        if arg.len() != param.bytes as usize {
            return Err(Error::InvalidLaunch(format!(
                "argument {position} of `{name}` takes {} bytes, but was given {}",
                param.bytes,
                arg.len()
            )));
        }
        packed.overwrite(param.offset as usize..param.offset as usize + arg.len()).copy_from_slice(arg);
    }
    Ok(packed)
}
