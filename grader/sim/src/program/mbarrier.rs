//! Translates `mbarrier`, the barrier in shared memory behind `cuda::barrier`, into fences and atomics.
//!
//! Its word holds the arrivals that complete a phase in the high half, and all arrivals so far in the low half.

use super::builder::Builder;
use super::op::{Access, Atomic, OpKind, ResultUse, Strength};
use super::transfers::take_space;
use super::{Register, ZERO};
use crate::alu;
use crate::memory::Update;
use crate::ptx::{Mnemonic, Operand, Type};
use crate::race::{AccessKind, Scope};

impl Builder<'_> {
    pub(super) fn mbarrier(&mut self, name: &mut Mnemonic, operands: &[Operand]) -> Option<()> {
        let space = take_space(name);
        name.ignore(|modifier| matches!(modifier, "noComplete" | "release" | "acquire" | "cta"));
        let word = self.temporary();
        let mut access = |at| {
            let access = self.access(space, at, Type::B64, vec![word])?;
            Some(Access { strength: Strength::Atomic, scope: Scope::Block, ..access })
        };
        match (name.take_any(&["init", "inval", "arrive", "test_wait", "try_wait"])?, operands) {
            ("inval", [_]) => {}
            ("init", [at, count]) => {
                let (access, count) = (access(at)?, self.source(count, Type::B32)?);
                self.compute_into(word, alu::pack(32), &[ZERO, count]);
                self.emit(OpKind::Store(Access { strength: Strength::Plain, ..access }));
            }
            ("arrive", [state, at, count @ ..]) => {
                let access = access(at)?;
                let count =
                    if let [count] = count { self.source(count, Type::B32)? } else { self.constant(1) };
                let operands = [self.compute(alu::pack(32), &[count, ZERO]), ZERO];
                let update = Update::decode(&mut Mnemonic::new("atom.add.u64"))?;
                self.emit(OpKind::Fence(Scope::Block));
                self.emit(OpKind::Atomic(Atomic { access, update, operands, result_use: ResultUse::Used }));
                let (phase, state) = (self.phase(word)?, self.destination(state)?);
                self.compute_into(state, alu::pack(32), &[phase, ZERO]);
            }
            ("test_wait" | "try_wait", [to, at, awaited, ..]) => {
                let access = Access { kind: AccessKind::AtomicRead, ..access(at)? };
                self.emit(OpKind::Load(access));
                let mut phase = self.phase(word)?;
                if name.take("parity") {
                    let one = self.constant(1);
                    phase = self.step("and.b32", &[phase, one])?;
                }
                let (awaited, to) = (self.source(awaited, Type::B32)?, self.destination(to)?);
                let is_over = self.step("setp.ne.u32", &[phase, awaited])?;
                self.copy(to, is_over, 32);
            }
            _ => return None,
        }
        Some(())
    }

    fn phase(&mut self, word: Register) -> Option<Register> {
        let halves = [0, 32].map(|start| self.compute(alu::extract(Type::B32, start, 32), &[word]));
        self.step("div.u32", &halves)
    }
}
