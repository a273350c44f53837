//! `printf`, `assert`, `malloc` and `free`.

use super::block::Block;
use super::context::{Pause, Step, WarpContext};
use super::locate::ResolvedAddress;
use super::report::{Fault, MessageParts, Object};
use super::state::Stop;
use super::{Setup, printf};
use crate::FindingKind;
use crate::alu::{Row, first_lane, lanes};
use crate::memory::{BufferKind, Global};
use crate::program::{OpKind, Register, Service};

/// The longest format, `%s` argument or failed condition that is read.
const MAX_TEXT_BYTES: u64 = 4096;

/// One thread's view of memory, for following the pointers given to `printf`.
struct ThreadMemory<'a, 'c> {
    core: &'a WarpContext<'c>,
    lane: usize,
}

impl printf::Memory for ThreadMemory<'_, '_> {
    fn number(&self, address: u64, size: u32) -> Option<u64> {
        let core = self.core;
        let place = ResolvedAddress::of(core.setup, core.global, address);
        let place = place.filter(|place| place.holds(size.into()) && address.is_multiple_of(size.into()))?;
        let at = place.position();
        let word = match place.object {
            Object::Buffer(buffer) => core.block.journal.read(core.global, buffer as usize, at, size),
            Object::Shared(_) => core.shared.bytes.read(at as usize, size),
            Object::Local(_) if at as usize + size as usize <= core.warp.local.rows.len() * 4 => {
                core.warp.read_local(self.lane, at, size)
            }
            Object::Arguments => core.setup.arguments.read(at as usize, size),
            _ => return None,
        };
        Some(word.value)
    }

    fn text(&self, address: u64) -> Vec<u8> {
        let bytes = (0..MAX_TEXT_BYTES).map_while(|index| self.number(address.wrapping_add(index), 1));
        bytes.map(|byte| byte as u8).take_while(|&byte| byte != 0).collect()
    }
}

impl WarpContext<'_> {
    pub(super) fn service(&mut self, service: Service, args: &[Register], result: Register) -> Step {
        if matches!(service, Service::Malloc | Service::Free) {
            return Err(Pause::Before(Stop::WantsHeap { warp: self.warp.index as usize }));
        }
        self.block.journal.catch_up(self.global, |_, _| {});
        let arg = |core: &Self, index: usize, lane| core.warp.registers.row(args[index]).get(lane);
        if service == Service::AssertionFailed {
            let lane = first_lane(self.path.mask);
            let condition = printf::Memory::text(&ThreadMemory { core: self, lane }, arg(self, 0, lane));
            let condition = String::from_utf8_lossy(&condition).replace(char::is_control, " ");
            return self.abort(FindingKind::AssertionFailed, |MessageParts { who, .. }| {
                format!("{who} fails assert({condition:.200}).")
            });
        }
        let mut counts = Row::default();
        for lane in lanes(self.path.mask) {
            if self.block.printed.len() <= self.setup.launch.options.printed_bytes {
                let (text, count) = printf::format(
                    &ThreadMemory { core: self, lane },
                    arg(self, 0, lane),
                    arg(self, 1, lane),
                );
                self.block.extra_effort += 16 + text.len() as u64;
                self.block.printed.extend(text);
                counts.low[lane] = count;
            }
        }
        self.warp.registers.write(result, &counts, self.path.mask, false);
        self.advance()
    }
}

impl Block {
    /// Carries out the `malloc` or `free` at which a warp stopped.
    pub(super) fn serve_heap(&mut self, setup: &Setup, global: &mut Global, warp: usize) {
        let Some(warp) = self.storage.as_mut().map(|storage| &mut storage.warps[warp]) else { return };
        let path = &mut warp.paths[0];
        let op = &setup.program.ops[path.pc];
        let OpKind::Service { service, args, result } = &op.kind else { return };
        let mut addresses = Row::default();
        for lane in lanes(path.mask) {
            let argument = warp.registers.row(args[0]).get(lane);
            match (service, global.find(argument)) {
                (Service::Malloc, _) => addresses.set(lane, global.malloc(argument)),
                _ if argument == 0 => {}
                (_, Some((buffer, 0))) if global.buffers[buffer].kind == BufferKind::Heap => {
                    global.free(buffer)
                }
                _ => {
                    let site = path.resolve(op.site);
                    let thread = warp.index * 32 + lane as u32;
                    let fault = Fault::new(FindingKind::UseAfterFree, site, self.state.number, thread);
                    self.state.report.add(setup, global, fault, |MessageParts { who, .. }| {
                        format!("{who} frees memory that is already free, or that did not come from malloc.")
                    });
                }
            }
        }
        warp.registers.write(*result, &addresses, path.mask, true);
        path.pc += 1;
        self.state.extra_effort += 1024;
    }
}
