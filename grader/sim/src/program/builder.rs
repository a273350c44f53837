//! Walks the functions of a kernel and resolves their operands. Each family of instructions has its own file.
//!
//! A method that returns `None` has met a form that it does not know, and the instruction becomes
//! [`OpKind::Unsupported`].

use std::collections::{BTreeSet, HashMap};

use super::layout::{self, CallGraph};
use super::op::{Op, OpKind, RuntimeValue};
use super::register::Owner;
use super::{Array, Input, Program, Register, Routine, ZERO, allocate, analysis, flow, polls};
use crate::alu::{self, AluFunction};
use crate::memory::address;
use crate::ptx::{self, Instruction, Mnemonic, Operand, Space, Type, Unit};
use crate::site::Site;

/// Lines beyond this many in one kernel are not told apart. A race record has room for no more.
const MAX_SITES: usize = 1 << 17;

/// Where cooperative groups keep their own shared memory, and how much that is. It lies before the dynamic arrays.
const RESERVED_SHARED: &str = "%reserved_smem_offset_1";
const RESERVED_SHARED_BYTES: u32 = 512;

/// What [`Builder::control`] handles.
const CONTROL_OPCODES: [&str; 17] = [
    "exit",
    "trap",
    "brkpt",
    "brx",
    "bar",
    "barrier",
    "membar",
    "fence",
    "activemask",
    "shfl",
    "vote",
    "match",
    "redux",
    "nanosleep",
    "prefetch",
    "prefetchu",
    "createpolicy",
];

pub(super) struct Builder<'a> {
    pub unit: &'a Unit,
    pub graph: &'a CallGraph,
    pub program: Program,
    /// The module's index of each routine's function.
    pub functions: Vec<usize>,
    /// The kernel's own file.
    home: Option<u32>,
    owners: Vec<Owner>,
    inputs: HashMap<Input, Register>,
    sites: HashMap<(u32, u32), Site>,
    /// The registers that stand for each `.param` variable of a call.
    pub slots: HashMap<usize, Vec<Register>>,
    /// The generic address of each shared or local variable and kernel parameter.
    addresses: HashMap<usize, u64>,
    pub current: CurrentFunction<'a>,
}

/// The function being translated.
pub(super) struct CurrentFunction<'a> {
    pub function: &'a ptx::Function,
    pub routine: usize,
    pub scope: usize,
    pub carry: Register,
    first_register: Register,
    site: Site,
    /// Jumps to patch: the operation, and the instruction that it aims at.
    pub jumps: Vec<(usize, usize)>,
    /// What to add to the frame pointer to reach the named variable at each offset.
    pub frame_variables: HashMap<i64, u64>,
}

/// Translates the module's function number `kernel`.
pub(crate) fn translate(unit: &Unit, graph: &CallGraph, kernel: usize) -> Program {
    let functions = graph.reachable(kernel);
    let mut builder = Builder {
        unit,
        graph,
        program: Program { lines: vec![(0, 0)], files: unit.user_files.clone(), ..Program::default() },
        home: unit.home_of(&functions),
        functions,
        owners: vec![Owner::Input(Input::Value(0))],
        inputs: HashMap::from([(Input::Value(0), ZERO)]),
        sites: HashMap::from([((0, 0), 0)]),
        slots: HashMap::new(),
        addresses: HashMap::new(),
        current: CurrentFunction::new(&unit.functions[kernel], 0, 0),
    };
    builder.lay_out_kernel();
    (0..builder.functions.len()).for_each(|routine| builder.declare(routine));
    (0..builder.functions.len()).for_each(|routine| builder.define(routine));
    let Builder { mut program, owners, .. } = builder;
    flow::set_joins(&mut program);
    analysis::annotate(&mut program, &owners, unit.debug);
    polls::mark_polls(&mut program, &owners);
    allocate::allot_rows(&mut program, &owners);
    program
}

impl<'a> CurrentFunction<'a> {
    fn new(function: &'a ptx::Function, routine: usize, first_register: Register) -> Self {
        let (jumps, frame_variables) = Default::default();
        Self { function, routine, scope: 0, carry: ZERO, first_register, site: 0, jumps, frame_variables }
    }
}

impl Builder<'_> {
    fn lay_out_kernel(&mut self) {
        let offsets = layout::parameter_offsets(self.unit, self.current.function);
        for (&variable, offset) in self.current.function.params.iter().zip(offsets) {
            self.addresses.insert(variable, address::ARGUMENTS + u64::from(offset));
        }
        let (arrays, static_bytes) = layout::shared_arrays(self.unit, &self.functions);
        let instructions =
            self.functions.iter().flat_map(|&function| &self.unit.functions[function].instructions);
        let is_reserved =
            |operand: &Operand| matches!(operand, Operand::Name(name) if name == RESERVED_SHARED);
        if instructions.flat_map(|instruction| &instruction.operands).any(is_reserved) {
            let (start, bytes) = (layout::place(&mut { static_bytes }, 0, 16), RESERVED_SHARED_BYTES);
            self.program.shared.push(Array {
                name: Some("multi_warp_scratch".into()),
                start,
                bytes: Some(bytes),
            });
            self.program.reserved_shared_bytes = bytes;
        }
        for (variable, mut array) in arrays {
            if array.bytes.is_none() {
                array.start = array.start.saturating_add(self.program.reserved_shared_bytes);
            }
            self.addresses
                .extend(address::of_shared(self.program.shared.len()).map(|address| (variable, address)));
            self.program.shared.push(array);
        }
    }

    fn declare(&mut self, routine: usize) {
        let function = &self.unit.functions[self.functions[routine]];
        self.current.routine = routine;
        let [params, results] = [&function.params, &function.results].map(|variables| {
            let passed = variables.iter().filter(|_| !function.kernel);
            passed.flat_map(|&variable| self.slots_of(variable).unwrap_or_default()).collect()
        });
        self.program.routines.push(Routine { params, results, ..Routine::default() });
    }

    fn define(&mut self, routine: usize) {
        let function = &self.unit.functions[self.functions[routine]];
        self.current = CurrentFunction::new(function, routine, self.owners.len() as Register);
        self.owners.extend(function.registers.iter().map(|_| Owner::Routine(routine)));
        self.current.carry = self.temporary();
        let entry = self.program.ops.len();
        self.lay_out_frame();
        // Counters are shown beside one file, and are taken in the optimised build.
        let lines = function.user_lines(|file| {
            Some(file) == self.home || self.unit.debug && self.unit.user_files.contains_key(&file)
        });
        let mut starts = Vec::new();
        for (index, instruction) in function.instructions.iter().enumerate() {
            starts.push(self.program.ops.len());
            self.current.site = self.site(lines[instruction.locations_before]);
            self.instruction(instruction, index);
        }
        // Every `ret` jumps here, which gives divergent lanes one place to meet before they return.
        starts.push(self.program.ops.len());
        self.emit(if function.kernel { OpKind::Exit } else { OpKind::Return });
        for (jump, instruction) in std::mem::take(&mut self.current.jumps) {
            self.aim(jump, starts[instruction]);
        }
        self.program.routines[routine].ops = entry..self.program.ops.len();
        self.program.routines[routine].function = self.functions[routine];
        self.program.routines[routine].starts = starts;
    }

    fn site(&mut self, line: (u32, u32)) -> Site {
        let lines = &mut self.program.lines;
        *self.sites.entry(if lines.len() < MAX_SITES { line } else { (0, 0) }).or_insert_with(|| {
            lines.push(line);
            lines.len() as Site - 1
        })
    }

    /// Places the local variables, and a copy of each parameter whose address is taken.
    fn lay_out_frame(&mut self) {
        let function = self.current.function;
        let mut end = 0;
        for index in layout::mentioned(function).collect::<BTreeSet<_>>() {
            let variable = &self.unit.variables[index];
            let taken = |instruction: &Instruction| matches!(instruction.operands[..], [_, Operand::Variable(other, _)] if other == index);
            let spilled = !function.kernel
                && function.params.contains(&index)
                && function.instructions.iter().any(taken);
            if variable.space != Space::Local && !spilled {
                continue;
            }
            let bytes = variable.bytes.next_multiple_of(if spilled { 4 } else { 1 });
            let start = layout::place(&mut end, bytes, variable.align.max(4));
            let Some(address) = self.local_array(None, start, bytes) else { continue };
            self.addresses.insert(index, address);
            for part in self.unit.locals.get(&variable.name).into_iter().flatten() {
                if part.offset.saturating_add(part.bytes) <= bytes
                    && let Some(inner) =
                        self.local_array(Some(&part.name), start.saturating_add(part.offset), part.bytes)
                {
                    self.current
                        .frame_variables
                        .entry(part.offset.into())
                        .or_insert(inner.wrapping_sub(address));
                }
            }
            if spilled {
                self.spill_parameter(index);
            }
        }
        self.program.routines[self.current.routine].frame_bytes = layout::place(&mut end, 0, 16);
    }

    fn local_array(&mut self, name: Option<&str>, start: u32, bytes: u32) -> Option<u64> {
        let address = address::of_local(self.program.locals.len(), start)?;
        self.program.locals.push(Array { name: name.map(str::to_owned), start, bytes: Some(bytes) });
        Some(address)
    }

    /// A guard becomes a branch round the instruction, so that no other operation needs one.
    fn instruction(&mut self, instruction: &Instruction, index: usize) {
        self.current.scope = instruction.scope;
        let start = self.program.ops.len();
        if self.guarded(instruction, index).is_none() {
            self.program.ops.truncate(start);
            self.current.jumps.retain(|&(jump, _)| jump < start);
            let skip = instruction.guard.as_ref().and_then(|guard| self.skip_unless(guard));
            self.emit(OpKind::Unsupported(instruction.name.chars().take(80).collect()));
            skip.inspect(|&skip| self.aim(skip, self.program.ops.len()));
        }
    }

    fn guarded(&mut self, instruction: &Instruction, index: usize) -> Option<()> {
        let mut name = Mnemonic::new(&instruction.name);
        let operands = &instruction.operands[..];
        if matches!(name.opcode, "bra" | "ret") {
            self.branch(&mut name, instruction, index)?;
            return name.is_spent().then_some(());
        }
        let skip = match &instruction.guard {
            Some(guard) => Some(self.skip_unless(guard)?),
            None => None,
        };
        let first = self.program.ops.len();
        match name.opcode {
            "ld" | "ldu" | "st" | "atom" | "red" | "cp" | "cvta" | "isspacep" => {
                self.transfer(&mut name, operands)
            }
            "tex" | "suld" | "sust" => self.texel(&mut name, operands),
            "mbarrier" => self.mbarrier(&mut name, operands),
            "call" => self.call(&mut name, operands),
            opcode if CONTROL_OPCODES.contains(&opcode) => self.control(&mut name, operands),
            _ => self.arithmetic(&mut name, operands),
        }?;
        if let Some(op) =
            self.program.ops[first..].iter_mut().rfind(|op| !matches!(op.kind, OpKind::Branch { .. }))
        {
            op.counted = true;
        }
        skip.inspect(|&skip| self.aim(skip, self.program.ops.len()));
        name.is_spent().then_some(())
    }

    /// Emits a branch, still to be aimed, for the lanes in which `guard` is false.
    fn skip_unless(&mut self, guard: &Operand) -> Option<usize> {
        let (condition, when) = self.condition(guard)?;
        Some(self.emit(OpKind::Branch { condition, when: !when, target: 0, join: None }))
    }

    /// A guard's register, and the value for which the guard holds.
    pub fn condition(&mut self, guard: &Operand) -> Option<(Register, bool)> {
        match guard {
            Operand::Not(inner) => Some((self.source(inner, Type::Pred)?, false)),
            _ => Some((self.source(guard, Type::Pred)?, true)),
        }
    }

    pub fn aim(&mut self, jump: usize, at: usize) {
        if let OpKind::Jump { target } | OpKind::Branch { target, .. } = &mut self.program.ops[jump].kind {
            *target = at;
        }
    }

    pub fn emit(&mut self, kind: OpKind) -> usize {
        self.program.ops.push(Op { kind, site: self.current.site, counted: false });
        self.program.ops.len() - 1
    }

    pub fn temporary(&mut self) -> Register {
        self.owners.push(Owner::Routine(self.current.routine));
        self.owners.len() as Register - 1
    }

    pub fn input(&mut self, input: Input) -> Register {
        *self.inputs.entry(input).or_insert_with(|| {
            self.owners.push(Owner::Input(input));
            self.owners.len() as Register - 1
        })
    }

    pub fn constant(&mut self, value: u64) -> Register {
        self.input(Input::Value(value))
    }

    pub fn copy(&mut self, to: Register, from: Register, bits: u32) {
        self.emit(OpKind::Move { to, from, wide: bits > 32 });
    }

    pub fn compute_into(&mut self, to: Register, function: AluFunction, inputs: &[Register]) {
        let from = std::array::from_fn(|index| inputs.get(index).copied().unwrap_or(ZERO));
        self.emit(OpKind::Compute { to, from, function });
    }

    pub fn compute(&mut self, function: AluFunction, inputs: &[Register]) -> Register {
        let to = self.temporary();
        self.compute_into(to, function, inputs);
        to
    }

    /// Emits the instruction `name`, such as `add.u64` or `setp.eq.u32`, and returns its result.
    pub fn step(&mut self, name: &str, inputs: &[Register]) -> Option<Register> {
        let mut mnemonic = Mnemonic::new(name);
        let ty = mnemonic.only_type()?;
        let function = match mnemonic.opcode {
            "setp" => alu::compare(&mut mnemonic, ty),
            _ => alu::decode(&mut mnemonic),
        };
        Some(self.compute(function.filter(|_| mnemonic.is_spent())?, inputs))
    }

    /// The register that an operand names for writing. The sink `_` gets one that nothing reads.
    pub fn destination(&mut self, operand: &Operand) -> Option<Register> {
        match operand {
            Operand::Register(index) | Operand::FramePointer(index) => {
                Some(self.current.first_register + *index as Register)
            }
            Operand::Name(name) if name == "_" => Some(self.temporary()),
            _ => None,
        }
    }

    /// The declared width of the register that an operand names.
    pub fn width(&self, operand: &Operand) -> Option<u32> {
        match operand {
            Operand::Register(index) | Operand::FramePointer(index) => {
                Some(self.current.function.registers[*index].bits())
            }
            _ => None,
        }
    }

    /// A register that holds the operand's value as a `ty`.
    pub fn source(&mut self, operand: &Operand, ty: Type) -> Option<Register> {
        match operand {
            Operand::Register(_) | Operand::FramePointer(_) => self.destination(operand),
            Operand::Number(number) => Some(self.constant(number.bits(ty))),
            Operand::Variable(index, offset) => self.variable(*index, *offset),
            Operand::Name(name) => self.special(name),
            Operand::Not(inner) => {
                let value = self.source(inner, Type::Pred)?;
                self.step("not.pred", &[value])
            }
            Operand::List(parts) => self.packed(parts, ty),
            Operand::Address(..) => None,
        }
    }

    /// A variable's address in its own state space. Only shared addresses differ from generic ones.
    pub fn variable(&mut self, index: usize, offset: i64) -> Option<Register> {
        let space = self.unit.variables[index].space;
        if matches!(space, Space::Global | Space::Const) {
            return Some(self.input(Input::Variable(index, offset)));
        }
        let generic = self.addresses.get(&index)?.wrapping_add_signed(offset);
        Some(match space {
            Space::Shared => self.constant(generic.wrapping_sub(address::SHARED)),
            _ if self.current.routine == 0 => self.constant(generic),
            _ => self.read_runtime_value(RuntimeValue::LocalAddress(generic)),
        })
    }

    /// The offset of a variable among the kernel's arguments, if it is one.
    pub fn argument_offset(&self, index: usize) -> Option<u32> {
        let is_argument = self.current.routine == 0 && self.current.function.params.contains(&index);
        self.addresses.get(&index).filter(|_| is_argument).map(|&address| address as u32)
    }

    pub fn read_runtime_value(&mut self, what: RuntimeValue) -> Register {
        let to = self.temporary();
        self.emit(OpKind::ReadRuntimeValue { to, what });
        to
    }

    /// A special register, or a function's address.
    fn special(&mut self, name: &str) -> Option<Register> {
        let (stem, axis) = name.split_once('.').unwrap_or((name, ""));
        let axis = ["x", "y", "z"].iter().position(|&letter| letter == axis);
        Some(self.input(match stem {
            "%tid" => Input::ThreadIndex(axis?),
            "%ntid" => Input::BlockSize(axis?),
            "%ctaid" => Input::BlockIndex(axis?),
            "%nctaid" => Input::GridSize(axis?),
            "%laneid" => Input::Lane,
            "%warpid" => Input::Warp,
            "%nwarpid" => Input::Value(64),
            "%smid" | "%gridid" => Input::Value(0),
            "%nsmid" => Input::Value(crate::limits::MULTIPROCESSORS.into()),
            "%envreg1" => Input::GridWorkspace(32),
            "%envreg2" => Input::GridWorkspace(0),
            RESERVED_SHARED => Input::Value(address::of_shared(0)? - address::SHARED),
            "%dynamic_smem_size" => Input::DynamicSharedBytes,
            "%lanemask_lt" => Input::LaneMask([true, false, false]),
            "%lanemask_le" => Input::LaneMask([true, true, false]),
            "%lanemask_eq" => Input::LaneMask([false, true, false]),
            "%lanemask_ge" => Input::LaneMask([false, true, true]),
            "%lanemask_gt" => Input::LaneMask([false, false, true]),
            "%clock" | "%clock64" | "%globaltimer" | "%globaltimer_lo" => {
                return Some(self.read_runtime_value(RuntimeValue::Clock));
            }
            _ => Input::Value(address::of_function(*self.graph.by_name.get(name)?)),
        }))
    }
}
