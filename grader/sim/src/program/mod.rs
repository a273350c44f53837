//! A kernel and the functions that it calls, translated once into operations that need no more decoding.

mod allocate;
mod analysis;
mod arithmetic;
mod builder;
mod calls;
mod control;
mod flow;
mod ir;
mod layout;
mod mbarrier;
mod op;
mod polls;
mod register;
mod textures;
mod transfers;
mod watch;

pub(crate) use builder::translate;
pub(crate) use ir::{Array, Program, Routine};
pub(crate) use layout::{CallGraph, parameter_offsets, shared_arrays};
pub(crate) use op::*;
pub(crate) use register::{Input, Register, ZERO};
pub(crate) use watch::{Watched, watch};
