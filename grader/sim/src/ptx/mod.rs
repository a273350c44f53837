//! PTX text as a syntax tree. The parser knows declarations and the shape of an instruction, but no opcode.

mod ast;
mod body;
mod cursor;
mod debug_info;
mod lexer;
mod link;
mod mnemonic;
mod names;
mod parser;

pub(crate) use ast::*;
pub(crate) use debug_info::LocalVariable;
pub(crate) use link::link;
pub(crate) use mnemonic::{Mnemonic, Type};
pub(crate) use names::PART_MARK;
pub use names::source_name;
pub(crate) use parser::parse;
