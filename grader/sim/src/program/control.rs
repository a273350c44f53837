//! Translates branches, barriers, fences and the operations that a warp does together.

use super::ZERO;
use super::builder::Builder;
use super::op::{Barrier, BarrierReduction, Collective, CollectiveKind, OpKind, RuntimeValue};
use super::transfers::take_scope;
use crate::memory::Update;
use crate::ptx::{Instruction, Mnemonic, Operand, Type};

impl Builder<'_> {
    /// `bra` and `ret`, which is instruction number `index`.
    pub(super) fn branch(
        &mut self,
        name: &mut Mnemonic,
        instruction: &Instruction,
        index: usize,
    ) -> Option<()> {
        name.take("uni");
        let function = self.current.function;
        let target = match &instruction.operands[..] {
            [Operand::Name(label)] if name.opcode == "bra" => function.label(instruction.scope, label)?,
            [] if name.opcode == "ret" => function.instructions.len(),
            _ => return None,
        };
        let kind = match &instruction.guard {
            // Unoptimised code is full of these.
            None if target == index + 1 => return Some(()),
            None => OpKind::Jump { target: 0 },
            Some(guard) => {
                let (condition, when) = self.condition(guard)?;
                OpKind::Branch { condition, when, target: 0, join: None }
            }
        };
        self.jump_to(kind, target);
        Some(())
    }

    fn jump_to(&mut self, kind: OpKind, instruction: usize) {
        let jump = self.emit(kind);
        self.program.ops[jump].counted = true;
        self.current.jumps.push((jump, instruction));
    }

    pub(super) fn control(&mut self, name: &mut Mnemonic, operands: &[Operand]) -> Option<()> {
        let kind = match (name.opcode, operands) {
            ("exit", []) => OpKind::Exit,
            ("trap" | "brkpt", []) => OpKind::Trap,
            ("brx", [index, Operand::Name(table)]) => return self.branch_by_table(name, index, table),
            ("bar", [members]) if name.take("warp") => {
                self.collective(name, CollectiveKind::Sync, None, &[], members)?
            }
            ("bar" | "barrier", _) => self.barrier(name, operands)?,
            ("membar" | "fence", []) => {
                name.take_any(&["sc", "acq_rel", "acquire", "release"]);
                OpKind::Fence(take_scope(name)?)
            }
            ("activemask", [to]) => {
                OpKind::ReadRuntimeValue { to: self.destination(to)?, what: RuntimeValue::ActiveLanes }
            }
            ("shfl" | "vote" | "match" | "redux", [to, inputs @ .., members]) => {
                let kind = collective_kind(name)?;
                self.collective(name, kind, Some(to), inputs, members)?
            }
            ("createpolicy", [to, ..]) => {
                name.ignore(|_| true);
                OpKind::Move { to: self.destination(to)?, from: ZERO, wide: true }
            }
            ("nanosleep" | "prefetch" | "prefetchu", [_]) => {
                name.ignore(|_| true);
                return Some(());
            }
            _ => return None,
        };
        self.emit(kind);
        Some(())
    }

    fn branch_by_table(&mut self, name: &mut Mnemonic, index: &Operand, table: &str) -> Option<()> {
        name.ignore(|modifier| matches!(modifier, "idx" | "uni"));
        let function = self.current.function;
        let index = self.source(index, Type::B32)?;
        for (case, label) in (0..).zip(function.tables.get(table)?) {
            let case = self.constant(case);
            let condition = self.step("setp.eq.u32", &[index, case])?;
            let target = function.label(self.current.scope, label)?;
            self.jump_to(OpKind::Branch { condition, when: true, target: 0, join: None }, target);
        }
        self.emit(OpKind::Trap);
        Some(())
    }

    fn barrier(&mut self, name: &mut Mnemonic, operands: &[Operand]) -> Option<OpKind> {
        name.ignore(|modifier| matches!(modifier, "cta" | "aligned"));
        let action = name.take_any(&["sync", "arrive", "red"])?;
        let (reduction, rest) = match operands {
            [to, rest @ .., vote] if action == "red" => {
                let how = match name.take_any(&["and", "or", "popc"])? {
                    "and" => BarrierReduction::All,
                    "or" => BarrierReduction::Any,
                    _ => BarrierReduction::Count,
                };
                (Some((how, self.source(vote, Type::Pred)?, self.destination(to)?)), rest)
            }
            _ => (None, operands),
        };
        let threads = match rest {
            [_, threads] => Some(self.source(threads, Type::B32)?),
            [_] if action != "arrive" => None,
            _ => return None,
        };
        let id = self.source(&rest[0], Type::B32)?;
        Some(OpKind::Barrier(Barrier { id, threads, waits: action != "arrive", reduction }))
    }

    fn collective(
        &mut self,
        name: &mut Mnemonic,
        kind: CollectiveKind,
        to: Option<&Operand>,
        inputs: &[Operand],
        members: &Operand,
    ) -> Option<OpKind> {
        if !name.take("sync") || inputs.len() > 3 {
            return None;
        }
        let mut from = [ZERO; 3];
        for (register, input) in from.iter_mut().zip(inputs) {
            *register = self.source(input, if name.opcode == "vote" { Type::Pred } else { Type::B32 })?;
        }
        let (to, to_predicate) = match to {
            Some(Operand::List(pair)) => (self.destination(pair.first()?)?, self.destination(pair.get(1)?)?),
            Some(to) => (self.destination(to)?, self.temporary()),
            None => (self.temporary(), self.temporary()),
        };
        let members = self.source(members, Type::B32)?;
        Some(OpKind::Collective(Collective { kind, members, from, to, to_predicate }))
    }
}

fn collective_kind(name: &mut Mnemonic) -> Option<CollectiveKind> {
    if name.opcode == "redux" {
        return Update::decode(name).filter(|update| update.ty.is_integer()).map(CollectiveKind::Reduce);
    }
    let mode = name.take_any(&["up", "down", "bfly", "idx", "all", "any", "uni", "ballot"])?;
    Some(match (name.opcode, mode) {
        ("shfl", "up") => CollectiveKind::ShuffleUp,
        ("shfl", "down") => CollectiveKind::ShuffleDown,
        ("shfl", "bfly") => CollectiveKind::ShuffleButterfly,
        ("shfl", "idx") => CollectiveKind::ShuffleIndex,
        ("vote", "all") => CollectiveKind::All,
        ("vote", "any") => CollectiveKind::Any,
        ("vote", "uni") => CollectiveKind::Uniform,
        ("vote", "ballot") => CollectiveKind::Ballot,
        ("match", "any") => CollectiveKind::MatchAny(name.only_type()?),
        ("match", "all") => CollectiveKind::MatchAll(name.only_type()?),
        _ => return None,
    })
}
