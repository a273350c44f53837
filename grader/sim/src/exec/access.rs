//! Loads and stores.

use super::context::{Step, WarpContext};
use super::locate::{AccessTarget, shifted};
use super::registers::{Origin, Registers};
use super::report::Object;
use super::unset::Decision;
use crate::alu::{LANES, Row, first_lane, lanes, low_bits, merge_half};
use crate::memory::{Effect, MemoryRequest, Word};
use crate::program::{Access, Register, Strength};
use crate::race::{AccessCheck, AccessKind, AccessRecord};

impl AccessTarget {
    /// The offsets of one element of a vector.
    #[inline]
    fn element(&self, access: &Access, index: usize) -> [u32; LANES] {
        shifted(self.offsets, index as u32 * access.ty.bytes())
    }

    /// The lanes that must be checked for races when all read. Of those at one address, two stand for all.
    #[inline]
    fn readers(&self) -> u32 {
        if self.uniform { 1 << first_lane(self.mask) | 1 << self.mask.ilog2() } else { self.mask }
    }
}

impl WarpContext<'_> {
    pub(super) fn request(
        &self,
        target: &AccessTarget,
        access: &Access,
        effect: Effect,
        kind: AccessKind,
    ) -> MemoryRequest {
        let buffer = if let Object::Buffer(buffer) = target.object { buffer as usize } else { 0 };
        MemoryRequest {
            buffer,
            warp: self.warp.index,
            mask: target.mask,
            size: access.ty.bytes(),
            effect,
            kind,
            scope: access.scope,
            observes: matches!(kind, AccessKind::Poll | AccessKind::Relay | AccessKind::AtomicRead),
            site: self.site(),
        }
    }

    #[inline(never)]
    pub(super) fn load_elements(&mut self, access: &Access, kind: AccessKind, target: &AccessTarget) {
        for (index, &to) in access.values.iter().enumerate() {
            self.load_element(access, kind, target, &target.element(access, index), to);
        }
    }

    #[inline(never)]
    pub(super) fn load(&mut self, access: &Access) -> Step {
        let polled = if access.strength == Strength::Plain { None } else { Some(self.begin_poll(access)?) };
        // The load may overwrite its own address.
        let flags = self.flags_of(access);
        let kind = flags.as_ref().map_or(access.kind, |flags| self.kind_of_read(access.kind, flags));
        let faulty = self.for_each_target(access, false, |core, target, first| {
            core.count_request(access, target, false, first);
            core.load_elements(access, kind, target);
        });
        if faulty != 0 {
            access.values.iter().for_each(|&to| self.warp.registers.write(to, &Row::default(), faulty, true));
        }
        flags.inspect(|flags| self.pass_flags(access, flags, kind, false));
        match polled {
            Some(address) => self.end_poll(address),
            None => self.advance(),
        }
    }

    #[inline]
    fn load_element(
        &mut self,
        access: &Access,
        kind: AccessKind,
        target: &AccessTarget,
        offsets: &[u32; LANES],
        to: Register,
    ) {
        let size = access.ty.bytes();
        let request =
            MemoryRequest { mask: target.readers(), ..self.request(target, access, Effect::Read, kind) };
        let unset = match target.object {
            Object::Buffer(_) => self.load_global(access, target, offsets, request),
            Object::Shared(_) => {
                lanes(request.mask)
                    .for_each(|lane| self.check_shared(target, &request, lane, offsets[lane], false));
                gather(&mut self.workbench.scratch, access, target, offsets, |_, offset| {
                    self.shared.bytes.read(offset as usize, size)
                })
            }
            Object::Local(_) if target.uniform && size == 4 && access.value_bits == 32 => {
                return self.load_local_word(target, offsets[first_lane(target.mask)], to);
            }
            Object::Local(_) => {
                let every = AccessTarget { uniform: false, span: target.span.clone(), ..*target };
                gather(&mut self.workbench.scratch, access, &every, offsets, |lane, offset| {
                    self.warp.read_local(lane, offset, size)
                })
            }
            _ => gather(&mut self.workbench.scratch, access, target, offsets, |_, offset| {
                self.setup.arguments.read(offset as usize, size)
            }),
        };
        let mask = self.warp.writable(target.mask);
        self.warp.registers.write(to, &self.workbench.scratch, mask, access.value_bits > 32);
        if let Some(bits) = unset.filter(|_| self.setup.checks()) {
            let lane = lanes(target.mask).find(|&lane| bits.get(lane) != 0).unwrap_or(0);
            let origin = self.origin_at(target.object, offsets[lane], target.start);
            self.warp.registers.mark_bits(to, target.mask, &bits, access.value_bits, origin);
        }
    }

    #[inline]
    fn load_global(
        &mut self,
        access: &Access,
        target: &AccessTarget,
        offsets: &[u32; LANES],
        request: MemoryRequest,
    ) -> Option<Box<Row>> {
        let journal = &mut self.block.journal;
        let global = self.global;
        let MemoryRequest { buffer, size, .. } = request;
        if self.setup.watches_reads(buffer) {
            journal.record(request, offsets, |_| [0; 2]);
        }
        if journal.hides(global, buffer, &target.span) {
            return gather(&mut self.workbench.scratch, access, target, offsets, |_, offset| {
                journal.read(global, buffer, offset, size)
            });
        }
        let bytes = &global.buffers[buffer].bytes;
        gather(&mut self.workbench.scratch, access, target, offsets, |_, offset| {
            bytes.read(offset as usize, size)
        })
    }

    /// Unoptimised code keeps every struct in local memory, so this case is a plain copy of a row.
    #[inline]
    fn load_local_word(&mut self, target: &AccessTarget, offset: u32, to: Register) {
        let mask = self.warp.writable(target.mask);
        self.warp.registers.write(to, self.warp.local.row(offset / 4), mask, false);
        if self.warp.local.unset_lanes(offset / 4) & target.mask != 0 {
            let mut marks = self.warp.local.marks(offset / 4, target.mask);
            marks.origin = self.origin_at(target.object, offset, target.start);
            self.warp.registers.apply_marks(to, marks);
        }
    }

    /// Where the unset value at `offset` came from: wherever it was copied from, or else this very read.
    fn origin_at(&self, object: Object, offset: u32, start: u32) -> Origin {
        let (copied, object) = match object {
            Object::Shared(_) => (self.shared.origins.get(&(offset / 4)).copied(), object),
            Object::Local(array) => {
                (Some(self.warp.local.origin(offset / 4)), self.local_variable(array, offset - start))
            }
            _ => (None, object),
        };
        copied.filter(|origin| origin.site != 0).unwrap_or(Origin {
            site: self.site(),
            object,
            calculated: false,
        })
    }

    /// The named variable at `offset` in a frame, or the array itself if it has a name already.
    pub(super) fn local_variable(&self, array: u32, offset: u32) -> Object {
        let locals = &self.setup.program.locals[array as usize..];
        let offset = offset + locals[0].start;
        let mut named = (array..)
            .zip(locals)
            .skip(usize::from(locals[0].name.is_none()))
            .take_while(|(_, part)| part.name.is_some());
        let part = named.find(|(_, part)| offset.wrapping_sub(part.start) < part.bytes.unwrap_or(0));
        Object::Local(part.map_or(array, |(index, _)| index))
    }

    #[inline(never)]
    pub(super) fn store_elements(&mut self, access: &Access, target: &AccessTarget) {
        let to_buffer = matches!(target.object, Object::Buffer(_));
        let reported = to_buffer && self.check_stored_values(access, target.mask);
        for (index, &from) in access.values.iter().enumerate() {
            self.store_element(access, target, &target.element(access, index), from, reported);
        }
    }

    #[inline(never)]
    pub(super) fn store(&mut self, access: &Access) -> Step {
        self.note_store();
        self.for_each_target(access, true, |core, target, first| {
            core.count_request(access, target, true, first);
            core.store_elements(access, target);
        });
        if access.strength != Strength::Plain {
            self.flags_of(access).inspect(|flags| self.pass_flags(access, flags, AccessKind::Signal, false));
            self.made_progress();
        }
        self.advance()
    }

    /// Remembers where each lane last did something, for telling a bypassed barrier from an early exit.
    #[inline]
    pub(super) fn note_store(&mut self) {
        if self.setup.program.watches_bypasses() {
            merge_half(&mut self.warp.last_store, &[self.path.kernel_pc() as u32 + 1; LANES], self.path.mask);
        }
    }

    /// Reports unset values on their way to global memory, unless they are only the unused part of a
    /// struct or vector. Returns true if it did.
    fn check_stored_values(&mut self, access: &Access, mask: u32) -> bool {
        let registers = &self.warp.registers;
        if access.values.iter().all(|&from| registers.unset_lanes(from) & mask == 0) {
            self.warp.unset_copy &= !mask;
            return false;
        }
        let width = low_bits(access.ty.bits());
        let having = |from: Register, test: &dyn Fn(u64) -> bool| {
            lanes(mask)
                .filter(|&lane| test(registers.unset_bits(from, lane) & width))
                .fold(0, |found, lane| found | 1 << lane)
        };
        let calculated = access.values.iter().filter(|&&from| registers.origin(from).calculated);
        let calculated =
            calculated.map(|&from| (from, having(from, &|bits| bits != 0))).find(|&(_, spoilt)| spoilt != 0);
        let so_far = if access.begins_copy { mask } else { self.warp.unset_copy & mask };
        let wholly =
            access.values.iter().fold(so_far, |wholly, &from| wholly & having(from, &|bits| bits == width));
        self.warp.unset_copy = self.warp.unset_copy & !mask | wholly;
        let culprit = calculated.or((access.ends_copy && wholly != 0).then_some((access.values[0], wholly)));
        culprit
            .inspect(|&(from, spoilt)| {
                self.report_unset(self.warp.registers.origin(from), spoilt, Decision::Result)
            })
            .is_some()
    }

    /// A value that has been `reported` is stored as set, so that one mistake gives one finding.
    #[inline]
    fn store_element(
        &mut self,
        access: &Access,
        target: &AccessTarget,
        offsets: &[u32; LANES],
        from: Register,
        reported: bool,
    ) {
        let size = access.ty.bytes();
        let warp = &mut *self.warp;
        let width = low_bits(access.ty.bits());
        let origin = warp.registers.origin(from);
        if let Object::Local(_) = target.object {
            if target.uniform && size == 4 {
                let mask = warp.writable(target.mask);
                return warp.local.copy_from(
                    offsets[first_lane(target.mask)] / 4,
                    &warp.registers,
                    from,
                    mask,
                    false,
                );
            }
            for lane in lanes(target.mask) {
                let word = Word {
                    value: warp.registers.row(from).get(lane),
                    unset: warp.registers.unset_bits(from, lane),
                };
                warp.write_local(lane, offsets[lane], size, word, origin);
            }
            return;
        }
        let kind = match access.strength {
            Strength::Plain => AccessKind::Write,
            Strength::Atomic => AccessKind::AtomicWrite,
            _ if target.mask & !self.block.order.fenced_lanes(self.warp.index) == 0 => AccessKind::Signal,
            Strength::Volatile => AccessKind::VolatileWrite,
        };
        let request = self.request(target, access, Effect::Write, kind);
        let unset_width = if reported { 0 } else { width };
        let operands = |registers: &Registers, lane| {
            [registers.row(from).get(lane) & width, registers.unset_bits(from, lane) & unset_width]
        };
        if let Object::Buffer(_) = target.object {
            return self.block.journal.record(request, offsets, |lane| operands(&self.warp.registers, lane));
        }
        for lane in lanes(target.mask) {
            let [value, unset] = operands(&self.warp.registers, lane);
            let old = request.perform(&mut self.shared.bytes, offsets[lane], [value, unset], false);
            self.check_shared(target, &request, lane, offsets[lane], old == Word { value, unset });
            if unset != 0 {
                self.shared.origins.insert(offsets[lane] / 4, origin);
            }
        }
    }

    /// Looks for a race with one lane's access to shared memory.
    #[inline]
    pub(super) fn check_shared(
        &mut self,
        target: &AccessTarget,
        request: &MemoryRequest,
        lane: usize,
        offset: u32,
        silent: bool,
    ) {
        if !self.setup.checks() {
            return;
        }
        let order = &self.block.order;
        let touch = request.record(order, lane);
        let probe = AccessCheck { touch, silent, observes: request.observes && !request.kind.writes() };
        // The records outlive their block, since clearing them would take longer than ignoring them.
        let follows = |earlier: AccessRecord| earlier.block != order.block || order.follows(touch, earlier);
        if let Some(earlier) = self.shared.shadow.access(offset, request.size, probe, follows) {
            self.block.report.add_race(
                self.setup,
                self.global,
                target.object,
                offset - target.start,
                [touch, earlier],
            );
        }
    }
}

/// Fills `values` with what `read` finds for each lane, and returns their unset bits if there are any.
#[inline(always)]
fn gather(
    values: &mut Row,
    access: &Access,
    target: &AccessTarget,
    offsets: &[u32; LANES],
    read: impl Fn(usize, u32) -> Word,
) -> Option<Box<Row>> {
    let ty = access.ty;
    if target.uniform {
        let lane = first_lane(target.mask);
        let word = read(lane, offsets[lane]);
        *values = Row::splat(ty.extend(word.value));
        return (word.unset != 0).then(|| Box::new(Row::splat(ty.extend(word.unset))));
    }
    let mut unset: Option<Box<Row>> = None;
    for lane in lanes(target.mask) {
        let word = read(lane, offsets[lane]);
        values.set(lane, ty.extend(word.value));
        if word.unset != 0 {
            unset.get_or_insert_default().set(lane, ty.extend(word.unset));
        }
    }
    unset
}
