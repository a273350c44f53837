//! Shuffles, votes and `__syncwarp`: operations that wait for the lanes in their mask.

use super::context::{Pause, Step, WarpContext};
use super::registers::{Origin, Registers};
use super::report::{Fault, MessageParts, Object};
use super::state::Stop;
use super::warp::{Path, State};
use crate::FindingKind;
use crate::alu::{LANES, Row, first_lane, lanes};
use crate::program::{Collective, CollectiveKind, OpKind, Program};
use crate::race;
use crate::site::Site;

use CollectiveKind::*;

/// Lanes that take part from one place in the code.
#[derive(Clone, Copy)]
struct Participant<'a> {
    mask: u32,
    collective: &'a Collective,
    site: Site,
}

fn lanes_of(participants: &[Participant]) -> u32 {
    participants.iter().fold(0, |all, participant| all | participant.mask)
}

fn awaited<'a>(program: &'a Program, path: &Path) -> Option<&'a Collective> {
    match &program.ops[path.pc].kind {
        OpKind::Collective(collective) if path.state == State::AtCollective => Some(collective),
        _ => None,
    }
}

/// The lanes of `mask` that gave `members` as their mask.
#[inline(always)]
pub(super) fn agreeing(row: &Row, mask: u32, members: u32) -> u32 {
    mask & (0..LANES).fold(0, |found, lane| found | u32::from(row.low[lane] == members) << lane)
}

impl WarpContext<'_> {
    pub(super) fn collective(&mut self, collective: &Collective) -> Step {
        let mask = self.path.mask;
        let members = self.warp.registers.row(collective.members);
        let mut groups = [0; LANES];
        let mut count = 0;
        let mut rest = mask;
        while rest != 0 {
            let named = members.low[first_lane(rest)];
            let group = agreeing(members, mask, named);
            if group & !named != 0 {
                let fault = self.fault(FindingKind::WarpMask, first_lane(group & !named), Object::Nothing);
                self.report(fault, |MessageParts { who, .. }| {
                    format!("{who} runs a warp operation whose mask, {named:#010x}, leaves that thread out. The mask must name every lane that runs it.")
                });
                return Err(Pause::Before(Stop::Aborted));
            }
            if named & self.warp.live != group {
                return Err(Pause::Wait(State::AtCollective));
            }
            groups[count] = group;
            count += 1;
            rest &= !group;
        }
        let site = self.site();
        groups[..count].iter().for_each(|&mask| self.perform(&[Participant { mask, collective, site }]));
        self.advance()
    }

    /// Carries out one operation for which lanes on several paths have been waiting, if all are there.
    pub(super) fn complete_collectives(&mut self) -> bool {
        let program = self.setup.program;
        let waiting = || {
            self.warp
                .paths
                .iter()
                .enumerate()
                .filter_map(|(index, path)| Some((index, path, awaited(program, path)?)))
        };
        let members = |collective: &Collective| self.warp.registers.row(collective.members);
        let complete = waiting()
            .flat_map(|(_, path, collective)| lanes(path.mask).map(move |lane| (collective, lane)))
            .find_map(|(first, lane)| {
                let named = members(first).low[lane];
                let alike = waiting().filter(|(.., other)| other.kind == first.kind);
                let participants = alike.map(|(index, path, collective)| {
                    let mask = agreeing(members(collective), path.mask, named);
                    (index, Participant { mask, collective, site: path.site(program) })
                });
                let (indices, participants): (Vec<_>, Vec<_>) =
                    participants.filter(|(_, participant)| participant.mask != 0).unzip();
                (named & self.warp.live & !lanes_of(&participants) == 0).then_some((indices, participants))
            });
        let Some((indices, participants)) = complete else { return false };
        self.perform(&participants);
        for (index, Participant { mask, .. }) in indices.into_iter().zip(participants) {
            let path = &mut self.warp.paths[index];
            let going_on = Path { pc: path.pc + 1, mask, state: State::Ready, ..path.clone() };
            path.mask &= !mask;
            self.warp.paths.push(going_on);
        }
        self.warp.paths.retain(|path| path.mask != 0);
        self.warp.merge(State::Ready);
        true
    }

    /// When no path can run: reports lanes that wait for others which will never come.
    pub(super) fn stuck_collective(&mut self) -> Option<Stop> {
        let program = self.setup.program;
        let (path, collective) =
            self.warp.paths.iter().find_map(|path| Some((path, awaited(program, path)?)))?;
        let members = self.warp.registers.row(collective.members);
        let lane = first_lane(path.mask);
        let named = members.low[lane];
        let missing = named & self.warp.live & !agreeing(members, path.mask, named);
        let other = self.warp.paths.iter().find(|other| other.mask & missing != 0);
        let fault = Fault {
            other_site: other.map_or(0, |other| other.site(program)),
            ..Fault::new(FindingKind::WarpMask, path.site(program), self.block.number, self.thread(lane))
        };
        let absent = first_lane(missing);
        self.report(fault, |MessageParts { who, .. }| {
            format!(
                "{who} waits here for every lane in the mask {named:#010x}, but lane {absent} never comes with that \
                 mask. Move the operation out of the `if`, or take the mask from __ballot_sync() before it."
            )
        });
        Some(Stop::Aborted)
    }

    /// Carries out an operation among lanes that all name each other.
    fn perform(&mut self, participants: &[Participant]) {
        let kind = participants[0].collective.kind;
        let present = lanes_of(participants);
        self.block.extra_effort += 8;
        if kind == Sync {
            let sync = race::SyncEvent::Warp {
                warp: self.warp.index,
                mask: present,
                whole: present == self.warp.live,
            };
            return self.block.synchronize(self.setup, sync);
        }
        let registers = &mut self.warp.registers;
        let mut inputs: [Row; 3] = Default::default();
        for &Participant { mask, collective, .. } in participants {
            inputs
                .iter_mut()
                .zip(collective.from)
                .for_each(|(input, from)| input.merge(registers.row(from), mask, true));
        }
        let Exchange { values, flags, sources } = exchange(kind, &inputs, present);
        let unset =
            if self.setup.checks() { unset_results(registers, participants, present, sources) } else { None };
        for &Participant { mask, collective, .. } in participants {
            registers.write(collective.to, &values, mask, false);
            registers.write(collective.to_predicate, &flags, mask, false);
            unset
                .iter()
                .for_each(|(bits, origin)| registers.mark_bits(collective.to, mask, bits, 32, *origin));
        }
    }
}

/// What an operation gives its lanes.
pub(super) struct Exchange {
    pub values: Row,
    pub flags: Row,
    /// Of a shuffle, the lane that each reads from.
    sources: Option<[usize; LANES]>,
}

/// Carries out any operation but `Sync` among the lanes that are `present`.
#[inline(always)]
pub(super) fn exchange(kind: CollectiveKind, inputs: &[Row; 3], present: u32) -> Exchange {
    let mut values = Row::default();
    let mut flags = Row::default();
    let mut sources = None;
    if let Some(value) = common_value(kind, &inputs[0], present) {
        (values, flags) = (Row::splat(value), Row::splat(u64::from(value != 0).wrapping_neg()));
    } else if let MatchAny(ty) = kind {
        let key = |lane| ty.extend(inputs[0].get(lane));
        lanes(present).for_each(|lane| {
            values.low[lane] =
                lanes(present).fold(0, |all, other| all | u32::from(key(other) == key(lane)) << other)
        });
    } else {
        let sources = sources.insert([0; LANES]);
        for (lane, giver) in sources.iter_mut().enumerate() {
            let source = shuffle_source(kind, lane as u32, inputs[1].low[lane], inputs[2].low[lane]);
            *giver = source.map_or(lane, |source| source as usize % LANES);
            (values.low[lane], flags.low[lane]) =
                (inputs[0].low[*giver], u32::from(source.is_some()).wrapping_neg());
        }
    }
    Exchange { values, flags, sources }
}

/// The result of an operation that gives every lane the same one.
fn common_value(kind: CollectiveKind, input: &Row, present: u32) -> Option<u64> {
    let votes = input.true_lanes() & present;
    let truth = |holds| u64::from(holds).wrapping_neg();
    let mut values = lanes(present).map(|lane| input.get(lane));
    Some(match kind {
        All => truth(votes == present),
        Any => truth(votes != 0),
        Uniform => truth(votes == present || votes == 0),
        Ballot => votes.into(),
        MatchAll(ty) => {
            truth(values.all(|value| ty.extend(value ^ input.get(first_lane(present))) == 0))
                & u64::from(present)
        }
        Reduce(update) => values.reduce(|total, value| update.apply(total, [value, 0], false))?,
        _ => return None,
    })
}

/// The lane that `lane` reads from, or `None` if that is outside its segment.
#[inline]
fn shuffle_source(kind: CollectiveKind, lane: u32, operand: u32, control: u32) -> Option<u32> {
    let operand = operand & 31;
    let segment = control >> 8 & 31;
    let bound = lane & segment | control & 31 & !segment;
    match kind {
        ShuffleUp => lane.checked_sub(operand).filter(|&source| source >= bound),
        ShuffleDown => Some(lane + operand).filter(|&source| source <= bound),
        ShuffleButterfly => Some(lane ^ operand).filter(|&source| source <= bound),
        _ => Some(lane & segment | operand & !segment).filter(|&source| source <= bound),
    }
}

/// The unset bits of each lane's result, if any. A shuffle, which has `sources`, passes them on lane by lane.
fn unset_results(
    registers: &Registers,
    participants: &[Participant],
    present: u32,
    sources: Option<[usize; LANES]>,
) -> Option<(Row, Origin)> {
    let spoilt = participants
        .iter()
        .find(|participant| registers.unset_lanes(participant.collective.from[0]) & participant.mask != 0);
    let inherited = spoilt.map(|&Participant { collective, site, .. }| {
        let origin = registers.origin(collective.from[0]);
        Origin { site: if origin.site == 0 { site } else { origin.site }, ..origin }
    });
    let Some(sources) = sources else { return inherited.map(|origin| (Row::splat(u64::MAX), origin)) };
    let from_absent = present != u32::MAX && lanes(present).any(|lane| present >> sources[lane] & 1 == 0);
    let origin = inherited.or(from_absent.then_some(Origin {
        site: participants[0].site,
        object: Object::AbsentLane,
        calculated: true,
    }))?;
    let mut bits = Row::default();
    for lane in lanes(present) {
        let giver = participants.iter().find(|participant| participant.mask >> sources[lane] & 1 != 0);
        bits.set(
            lane,
            giver.map_or(u64::MAX, |participant| {
                registers.unset_bits(participant.collective.from[0], sources[lane])
            }),
        );
    }
    Some((bits, origin))
}
