//! Gives each register a row. Compilers name thousands, nearly all used within one basic block; sharing
//! rows among those keeps a warp's state in the processor's cache.

use super::op::OperandUse;
use super::register::Owner;
use super::{Program, Register, flow};

#[derive(Clone, Copy, PartialEq)]
enum LiveRange {
    Unseen,
    /// Written before it is read, all within one basic block.
    Brief {
        block: usize,
        last_pc: usize,
    },
    Lasting,
}

fn lives(program: &mut Program, register_count: usize) -> Vec<LiveRange> {
    let blocks = flow::basic_blocks(&program.ops);
    let mut lives = vec![LiveRange::Unseen; register_count];
    for routine in &program.routines {
        routine
            .params
            .iter()
            .chain(&routine.results)
            .for_each(|&register| lives[register as usize] = LiveRange::Lasting);
    }
    for (pc, op) in program.ops.iter_mut().enumerate() {
        op.kind.visit(|register, role| {
            let life = &mut lives[*register as usize];
            *life = match *life {
                LiveRange::Unseen if role == OperandUse::Written => {
                    LiveRange::Brief { block: blocks[pc], last_pc: pc }
                }
                LiveRange::Brief { block, .. } if block == blocks[pc] => {
                    LiveRange::Brief { block, last_pc: pc }
                }
                _ => LiveRange::Lasting,
            };
        });
    }
    lives
}

pub(super) fn allot_rows(program: &mut Program, owners: &[Owner]) {
    let lives = lives(program, owners.len());
    let mut rows: Vec<Option<Register>> = vec![None; owners.len()];
    let mut lasting = vec![Vec::new(); program.routines.len()];
    for (register, owner) in owners.iter().enumerate() {
        match *owner {
            Owner::Input(input) => {
                rows[register] = Some(program.inputs.len() as Register);
                program.inputs.push(input);
            }
            Owner::Routine(routine) if lives[register] == LiveRange::Lasting => {
                lasting[routine].push(register)
            }
            Owner::Routine(_) => {}
        }
    }
    if let Some(written) = &mut program.written_inputs {
        *written = written.iter().filter_map(|&register| rows[register as usize]).collect();
    }
    let mut next = program.inputs.len() as Register;
    for (routine, lasting) in program.routines.iter_mut().zip(lasting) {
        routine.lasting = next..next + lasting.len() as Register;
        lasting
            .into_iter()
            .zip(routine.lasting.clone())
            .for_each(|(register, row)| rows[register] = Some(row));
        next = routine.lasting.end;
        let mut free = Vec::new();
        for pc in routine.ops.clone() {
            let mut ended = Vec::new();
            program.ops[pc].kind.visit(|register, _| {
                let index = *register as usize;
                *register = *rows[index].get_or_insert_with(|| {
                    free.pop().unwrap_or_else(|| {
                        next += 1;
                        next - 1
                    })
                });
                if matches!(lives[index], LiveRange::Brief { last_pc, .. } if last_pc == pc)
                    && !ended.contains(register)
                {
                    ended.push(*register);
                }
            });
            free.append(&mut ended);
        }
        routine.registers = routine.lasting.start..next;
        for register in routine.params.iter_mut().chain(&mut routine.results) {
            *register = rows[*register as usize].unwrap_or(*register);
        }
    }
    program.register_count = next as usize;
}
