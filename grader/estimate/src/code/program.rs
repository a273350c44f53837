//! A kernel as a card would run it.

use std::cell::OnceCell;

use parlab_sim::listing::Listing;

use super::costs::{self, Op};
use super::facts::Facts;
use super::fusion;
use super::schedule::Schedule;
use super::traces::{self, Trace};
use crate::card::CardModel;

pub(crate) struct Code {
    /// For each instruction.
    pub ops: Vec<Op>,
    /// For each basic block, the trace that it begins.
    pub traces: Vec<Option<Trace>>,
    /// For each of those, by the number of its copies less one.
    schedules: Vec<[OnceCell<Schedule>; 4]>,
    registers: u32,
}

impl Code {
    pub fn new(listing: &Listing, registers: u32, card: &CardModel) -> Self {
        let facts = Facts::new(listing);
        let mut ops: Vec<_> =
            (0..listing.instructions.len()).map(|at| costs::lower(&facts, at, card)).collect();
        fusion::fuse(&facts, &mut ops, card);
        let traces = traces::find(&facts, &mut ops, card);
        Self { ops, schedules: vec![Default::default(); traces.len()], traces, registers }
    }

    pub fn schedule(&self, listing: &Listing, head: usize, copies: usize) -> &Schedule {
        self.schedules[head][copies - 1].get_or_init(|| {
            let order = |trace| Schedule::new(listing, &self.ops, trace, copies, self.registers);
            self.traces[head].as_ref().map(order).unwrap_or_default()
        })
    }
}
