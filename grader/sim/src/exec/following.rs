//! Runs the warp of a followed thread one operation at a time, and writes down what that thread does.

use super::context::{Pause, WarpContext};
use super::locate::ResolvedAddress;
use super::report::{Object, object_name};
use super::warp::State;
use crate::alu::{LANES, low_bits};
use crate::follow::{KEPT_STEPS, LineStep, ThreadAction, ThreadEvent};
use crate::program::{Access, OpKind, Register};
use crate::ptx::Type;

/// A loop that is written on one line is one step.
const KEPT_EVENTS: usize = 64;

impl WarpContext<'_> {
    /// The lane of the followed thread, if it is on the path in hand.
    #[inline]
    pub(super) fn followed_lane(&self) -> Option<usize> {
        let follow = self.setup.launch.options.follow?;
        let is_it = |&lane: &usize| {
            self.path.mask >> lane & 1 == 1 && self.setup.thread_index(self.thread(lane)) == follow.thread
        };
        (self.setup.block_index(self.block.number) == follow.block).then(|| (0..LANES).find(is_it))?
    }

    #[cold]
    pub(super) fn run_followed(&mut self, lane: usize) -> Pause {
        loop {
            if self.path.pc == self.path.join_pc() {
                return Pause::Wait(State::AtJoin);
            }
            let op = &self.setup.program.ops[self.path.pc];
            // At a branch, the thread may have been left to run later.
            let is_on_path = self.path.mask >> lane & 1 == 1;
            if is_on_path {
                self.visit_line();
            }
            let access = match &op.kind {
                OpKind::Load(access) => Some((ThreadAction::Load, access)),
                OpKind::Store(access) => Some((ThreadAction::Store, access)),
                OpKind::Atomic(atomic) => Some((ThreadAction::Atomic, &atomic.access)),
                _ => None,
            };
            // A load may overwrite its own address.
            let access = access.map(|(action, access)| {
                (action, access, access.address(self.warp.registers.row(access.base).get(lane)))
            });
            let step = match op.kind {
                OpKind::Move { .. } | OpKind::Compute { .. } => {
                    self.run_arithmetic::<false>(self.path.pc + 1);
                    Ok(())
                }
                OpKind::Jump { target } => self.jump(target),
                OpKind::Branch { condition, when, target, join } => {
                    self.branch(false, condition, when, target, join)
                }
                _ => self.other(op),
            };
            if !matches!(step, Err(Pause::Before(_))) {
                self.block.instructions += u64::from(op.counted);
                let mut events = access
                    .map(|(action, access, address)| self.events(action, access, address, lane))
                    .unwrap_or_default();
                if matches!(op.kind, OpKind::Barrier(_)) {
                    events.push(ThreadEvent {
                        action: ThreadAction::Barrier,
                        place: String::new(),
                        value: None,
                        fault: None,
                    });
                }
                if let Some(last) = self.block.steps.last_mut().filter(|_| is_on_path) {
                    last.events
                        .extend(events.into_iter().take(KEPT_EVENTS.saturating_sub(last.events.len())));
                }
            }
            if let Err(pause) = step {
                return pause;
            }
        }
    }

    fn visit_line(&mut self) {
        let (program, site) = (self.setup.program, self.site());
        let Some((file, line)) = program.file(site).zip(program.line(site)) else { return };
        let steps = &mut self.block.steps;
        if steps.last().is_none_or(|last| (last.file.as_str(), last.line) != (file, line)) {
            let number = steps.last().map_or(1, |last| last.number + 1);
            if steps.len() == 3 * KEPT_STEPS {
                steps.drain(KEPT_STEPS..2 * KEPT_STEPS);
            }
            steps.push(LineStep { number, file: file.to_owned(), line, events: Vec::new() });
        }
    }

    /// One for each element of the access. Reading an argument or a plain variable is not worth telling.
    fn events(&self, action: ThreadAction, access: &Access, address: u64, lane: usize) -> Vec<ThreadEvent> {
        let size = access.ty.bytes();
        let event = |(element, &register): (u64, &Register)| {
            let address = address.wrapping_add(element * u64::from(size));
            let value = self.value(register, access.ty, lane);
            let Some(at) = ResolvedAddress::of(self.setup, self.global, address) else {
                let fault = Some("which is no memory of the device".to_owned());
                return Some(ThreadEvent { action, place: format!("{address:#x}"), value, fault });
            };
            let (name, offset, bytes) = self.variable(at)?;
            let is_scalar =
                matches!(at.object, Object::Local(_) | Object::Shared(_)) && bytes == size && offset == 0;
            let place = if is_scalar { name } else { format!("{name}[{}]", offset.div_euclid(size.into())) };
            let fault = (!at.holds(size.into()))
                .then(|| format!("outside the array, whose length is {}", bytes / size));
            let is_plain_read =
                is_scalar && action == ThreadAction::Load && matches!(at.object, Object::Local(_));
            (!is_plain_read).then_some(ThreadEvent { action, place, value, fault })
        };
        (0..).zip(&access.values).filter_map(event).collect()
    }

    /// The name of what lies at `at`, the offset in that, and its size.
    fn variable(&self, at: ResolvedAddress) -> Option<(String, i64, u32)> {
        let (mut object, mut offset, mut bytes) = (at.object, at.offset, at.bytes);
        if let Object::Local(frame) = at.object
            && at.holds(1)
            && let named @ Object::Local(part) = self.local_variable(frame, at.offset as u32)
        {
            let [frame, part] = [frame, part].map(|index| &self.setup.program.locals[index as usize]);
            (object, offset, bytes) =
                (named, offset + i64::from(frame.start) - i64::from(part.start), part.bytes?);
        }
        let unnamed = matches!(object, Object::Buffer(_) | Object::Shared(_)).then(|| "memory".to_owned());
        Some((object_name(self.setup, self.global, object).or(unnamed)?, offset, bytes))
    }

    fn value(&self, register: Register, ty: Type, lane: usize) -> Option<String> {
        let (registers, width) = (&self.warp.registers, ty.bits().min(64));
        let bits = registers.row(register).get(lane) & low_bits(width);
        let signed = (bits << (64 - width)).cast_signed() >> (64 - width);
        let pointee =
            ResolvedAddress::of(self.setup, self.global, bits).filter(|at| width == 64 && at.holds(0));
        let as_float = if width == 64 { f64::from_bits(bits) } else { f32::from_bits(bits as u32).into() };
        (registers.unset_bits(register, lane) & low_bits(width) == 0).then(|| {
            match (ty, pointee.and_then(|at| self.variable(at))) {
                (Type::F32, _) => format!("{:?}", f32::from_bits(bits as u32)),
                (Type::F64, _) => format!("{as_float:?}"),
                (_, Some((name, offset, _))) => format!("the address of byte {offset} of {name}"),
                // Compilers move `int` as unsigned, and may move any type as plain bits.
                (Type::Signed(_), _) => signed.to_string(),
                _ if width < 32 => bits.to_string(),
                _ if signed.unsigned_abs() < 1 << 23 => signed.to_string(),
                (Type::Bits(32), _) => format!("{signed}, or {:?} as a float", as_float as f32),
                (Type::Bits(_), _) => format!("{signed}, or {as_float:?} as a double"),
                _ if signed < 0 => format!("{signed}, or {bits} if unsigned"),
                _ => bits.to_string(),
            }
        })
    }
}
