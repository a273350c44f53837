//! The interpreter. A grid is blocks, a block is warps, and a warp is paths: lanes that are at one place.

mod access;
mod atomic;
mod barrier;
mod block;
mod call;
mod collective;
mod commit;
mod context;
mod grid;
mod locate;
mod printf;
mod profile;
mod registers;
mod report;
mod services;
mod setup;
mod state;
mod step;
mod traffic;
mod unset;
mod warp;

pub(crate) use grid::run;
pub(crate) use setup::Setup;
