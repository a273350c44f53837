//! The interpreter. A grid is blocks, a block is warps, and a warp is paths: lanes that are at one place.

mod access;
mod atomic;
mod barrier;
mod block;
mod call;
mod collective;
mod commit;
mod context;
mod costs;
mod direct;
mod following;
mod grid;
mod locate;
mod lockstep;
mod patterns;
mod printf;
mod profile;
mod record;
mod recorder;
mod registers;
mod report;
mod sample;
mod services;
mod setup;
mod state;
mod step;
mod texels;
mod traffic;
mod unset;
mod warp;

pub(crate) use grid::{Run, run};
pub(crate) use record::record;
pub(crate) use sample::{Sample, run_sample};
pub(crate) use setup::Setup;
