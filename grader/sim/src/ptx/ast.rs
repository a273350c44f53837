//! The syntax tree.

use std::collections::{BTreeMap, HashMap};

use super::{LocalVariable, Type};

/// A whole module.
#[derive(Debug, Default)]
pub(crate) struct Unit {
    /// The functions and kernels that have a body.
    pub functions: Vec<Function>,
    /// Every variable outside registers, whichever scope declared it.
    pub variables: Vec<Variable>,
    /// True for a `-G` build.
    pub debug: bool,
    /// The path of each `.file`.
    pub files: BTreeMap<u32, String>,
    /// Those that are the user's own, by the names that findings give them.
    pub user_files: BTreeMap<u32, String>,
    /// The source variables inside each function's block of local memory, by that block's name.
    pub locals: HashMap<String, Vec<LocalVariable>>,
}

/// A state space.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Space {
    Generic,
    Global,
    Const,
    Shared,
    Local,
    Param,
}

#[derive(Debug)]
pub(crate) struct Variable {
    pub name: String,
    pub space: Space,
    pub ty: Type,
    pub bytes: u32,
    pub align: u32,
    pub array: bool,
    pub external: bool,
    /// Initial values, one an element.
    pub init: Vec<Initial>,
}

#[derive(Debug)]
pub(crate) enum Initial {
    Number(Number),
    /// A variable's or function's address plus an offset; or, in a packed struct, one byte of that.
    Address {
        name: String,
        offset: i64,
        byte: Option<u32>,
    },
}

#[derive(Debug, Default)]
pub(crate) struct Function {
    pub name: String,
    pub kernel: bool,
    /// Indices into [`Unit::variables`].
    pub params: Vec<usize>,
    pub results: Vec<usize>,
    pub max_threads: Option<u32>,
    pub required_block: Option<[u32; 3]>,
    /// The type of each register that the body mentions.
    pub registers: Vec<Type>,
    pub instructions: Vec<Instruction>,
    /// The instruction that a label stands before, by scope and name.
    pub labels: HashMap<(usize, String), usize>,
    /// The labels of each `.branchtargets` table.
    pub tables: HashMap<String, Vec<String>>,
    /// The scope that encloses each scope; the outermost, 0, encloses itself.
    pub scopes: Vec<usize>,
    /// The instructions that follow a `.pragma "nounroll"`.
    pub not_unrolled: Vec<usize>,
    /// Each `.loc`, in order.
    pub locations: Vec<Location>,
}

/// File, line and column.
pub(crate) type Position = (u32, u32, u32);

#[derive(Clone, Copy, Debug)]
pub(crate) struct Location {
    pub at: Position,
    pub inlined_at: Option<Position>,
}

#[derive(Debug)]
pub(crate) struct Instruction {
    /// The opcode with its modifiers.
    pub name: String,
    pub guard: Option<Operand>,
    pub operands: Vec<Operand>,
    pub scope: usize,
    /// How many of [`Function::locations`] precede it.
    pub locations_before: usize,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Number {
    Int(i64),
    F32(u32),
    F64(u64),
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Operand {
    /// An index into [`Function::registers`].
    Register(usize),
    /// `%SP` or `%SPL`, which compilers point at the function's local memory.
    FramePointer(usize),
    Number(Number),
    /// An index into [`Unit::variables`], and a byte offset.
    Variable(usize, i64),
    /// A label, function or special register, or the sink `_`.
    Name(String),
    /// `!p`
    Not(Box<Operand>),
    /// `[base + offset]`
    Address(Box<Operand>, i64),
    /// `{a, b}`, `(a, b)` or `a|b`.
    List(Vec<Operand>),
}

impl Number {
    /// The literal's bits as an operand of type `ty`. A true predicate is all ones.
    pub fn bits(self, ty: Type) -> u64 {
        match (self, ty) {
            (Self::Int(value), Type::Pred) => u64::from(value != 0).wrapping_neg(),
            (Self::Int(value), Type::F32) => (value as f32).to_bits().into(),
            (Self::Int(value), Type::F64) => (value as f64).to_bits(),
            (Self::Int(value), _) => value as u64,
            (Self::F32(bits), Type::F64) => f64::from(f32::from_bits(bits)).to_bits(),
            (Self::F32(bits), _) => bits.into(),
            (Self::F64(bits), Type::F32) => (f64::from_bits(bits) as f32).to_bits().into(),
            (Self::F64(bits), _) => bits,
        }
    }
}

impl Function {
    /// The instruction that `name` labels, as seen from `scope`.
    pub fn label(&self, mut scope: usize, name: &str) -> Option<usize> {
        loop {
            match self.labels.get(&(scope, name.to_owned())) {
                None if scope != 0 => scope = self.scopes[scope],
                found => return found.copied(),
            }
        }
    }

    /// The file and line that hold after each number of locations, or zeros. Code inlined from a file that is not
    /// `wanted` takes the line that called it.
    pub fn user_lines(&self, wanted: impl Fn(u32) -> bool) -> Vec<(u32, u32)> {
        let mut resolved: HashMap<Position, (u32, u32)> = HashMap::new();
        let mut current = (0, 0);
        let mut lines = vec![current];
        for location in &self.locations {
            let own = |(file, line, _): Position| (wanted(file) && line != 0).then_some((file, line));
            let caller = location.inlined_at.and_then(|at| own(at).or(resolved.get(&at).copied()));
            current = own(location.at).or(caller).unwrap_or(current);
            resolved.insert(location.at, current);
            lines.push(current);
        }
        lines
    }
}

impl Unit {
    /// The first of the user's files that these functions have code from.
    pub fn home_of(&self, functions: &[usize]) -> Option<u32> {
        let locations = functions.iter().flat_map(|&function| &self.functions[function].locations);
        locations.map(|location| location.at.0).find(|file| self.user_files.contains_key(file))
    }

    /// The file whose path ends in `source_name`, or failing that the one that holds the first kernel.
    pub fn file_named(&self, source_name: &str) -> u32 {
        let named = self.files.iter().find(|(_, path)| {
            path.strip_suffix(source_name)
                .is_some_and(|folder| folder.is_empty() || folder.ends_with(['/', '\\']))
        });
        let kernels = self.functions.iter().filter(|function| function.kernel);
        let of_first_kernel = kernels.flat_map(|kernel| &kernel.locations).next();
        named.map(|file| *file.0).or(of_first_kernel.map(|location| location.at.0)).unwrap_or(1)
    }
}
