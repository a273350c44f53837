//! The order in which a trace's instructions are issued: loads as early as the registers allow.

use parlab_sim::listing::{Instruction, Listing};
use rustc_hash::FxHashMap;

use super::costs::{Kind, Op};
use super::traces::Trace;
use crate::demand::Demand;

/// No instruction moves further than this, which keeps the search short.
const WINDOW: usize = 256;
/// The registers that addresses, counters and sums leave no room for loads in.
const BUSY_REGISTERS: usize = 14;
/// What the assembler expects a load from global memory to take. It decides only the order.
const EXPECTED_LOAD_CYCLES: f64 = 200.0;

/// One instruction of one copy of the trace.
#[derive(Clone, Debug)]
pub(crate) struct Item {
    pub instruction: usize,
    pub copy: usize,
    /// Its place in the order of the source.
    pub position: usize,
    /// What it reads: a register as it was before the trace, or past those, the result at a position.
    pub inputs: Vec<u32>,
    /// It is the overhead of a loop, which this copy does without.
    pub is_dropped: bool,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Schedule {
    pub items: Vec<Item>,
    /// Each register that it leaves changed, and the position that writes it last.
    pub outputs: Vec<(u32, usize)>,
    pub demand: Demand,
}

impl Schedule {
    pub(super) fn new(listing: &Listing, ops: &[Op], trace: &Trace, copies: usize, registers: u32) -> Self {
        let first_result = listing.register_bits.len();
        let mut writers: FxHashMap<u32, usize> = FxHashMap::default();
        let (mut items, mut demand) = (Vec::new(), Demand::default());
        for copy in 0..copies {
            for &instruction in &trace.instructions {
                let (op, position) = (&ops[instruction], items.len());
                let input =
                    |register: &u32| writers.get(register).map_or(*register, |at| (first_result + at) as u32);
                let is_dropped = copy + 1 < copies && trace.overhead.contains(&instruction);
                items.push(Item {
                    instruction,
                    copy,
                    position,
                    inputs: op.sources.iter().map(input).collect(),
                    is_dropped,
                });
                writers.extend(op.writes.iter().map(|&register| (register, position)));
                demand += op.demand * f64::from(!is_dropped);
            }
        }
        let room = (registers as usize).saturating_sub(BUSY_REGISTERS).max(8);
        let is_fence = |item: &Item| {
            !item.is_dropped
                && matches!(ops[item.instruction].kind, Kind::Routine | Kind::Branch | Kind::Barrier)
        };
        let mut ordered = Vec::new();
        for part in items.split_inclusive(is_fence).flat_map(|part| part.chunks(WINDOW)) {
            let (movable, fence) = part.split_at(part.len() - usize::from(part.last().is_some_and(is_fence)));
            let order = Graph::new(listing, ops, movable).order(room);
            ordered.extend(order.into_iter().map(|index| &movable[index]).chain(fence).cloned());
        }
        Self { items: ordered, outputs: writers.into_iter().collect(), demand }
    }
}

#[derive(Clone, Default)]
struct Node {
    slots: f64,
    latency: f64,
    /// The registers that it fills, if it is a load.
    loaded: usize,
    /// Those that need its result, and those that must only come after it.
    users: Vec<usize>,
    followers: Vec<usize>,
    producers: Vec<usize>,
    waits_for: usize,
    ready: f64,
    /// The longest way from it to the end.
    height: f64,
}

struct Graph(Vec<Node>);

impl Graph {
    fn new(listing: &Listing, ops: &[Op], items: &[Item]) -> Self {
        let first = listing.register_bits.len() + items.first().map_or(0, |item| item.position);
        let mut nodes: Vec<Node> = Vec::new();
        let mut accesses: Vec<usize> = Vec::new();
        for (index, item) in items.iter().enumerate() {
            let (op, instruction) = (&ops[item.instruction], &listing.instructions[item.instruction]);
            let is_far = op.kind == Kind::Load && !instruction.has("shared") && !instruction.has("const");
            let words = op
                .writes
                .iter()
                .map(|&register| listing.register_bits[register as usize].div_ceil(32) as usize);
            let mut node = Node {
                slots: if item.is_dropped { 0.0 } else { op.slots },
                latency: if is_far { EXPECTED_LOAD_CYCLES } else { op.latency * f64::from(!item.is_dropped) },
                loaded: if op.kind == Kind::Load { words.sum() } else { 0 },
                producers: item
                    .inputs
                    .iter()
                    .filter_map(|&input| (input as usize).checked_sub(first))
                    .collect(),
                ..Node::default()
            };
            node.producers.iter().for_each(|&producer| nodes[producer].users.push(index));
            node.waits_for = node.producers.len();
            if matches!(op.kind, Kind::Load | Kind::Store | Kind::Atomic) {
                for &earlier in &accesses {
                    let other = &items[earlier];
                    let writes = op.kind != Kind::Load || ops[other.instruction].kind != Kind::Load;
                    if writes
                        && may_alias(
                            &listing.instructions[other.instruction],
                            instruction,
                            other.copy == item.copy,
                        )
                    {
                        nodes[earlier].followers.push(index);
                        node.waits_for += 1;
                    }
                }
                accesses.push(index);
            }
            nodes.push(node);
        }
        for index in (0..nodes.len()).rev() {
            let highest = |next: &[usize]| next.iter().map(|&next| nodes[next].height).fold(0.0, f64::max);
            let node = &nodes[index];
            nodes[index].height = (node.latency + highest(&node.users)).max(highest(&node.followers));
        }
        Self(nodes)
    }

    /// List scheduling. No more than `room` loaded registers wait for their first use, if that can be helped.
    fn order(self, room: usize) -> Vec<usize> {
        let mut nodes = self.0;
        let mut free: Vec<_> = (0..nodes.len()).filter(|&index| nodes[index].waits_for == 0).collect();
        let (mut order, mut now, mut waiting) = (Vec::new(), 0.0f64, 0);
        loop {
            let rank = |&place: &usize| {
                let node = &nodes[free[place]];
                let is_full = node.loaded > 0 && waiting + node.loaded > room;
                let urgency = if is_full { 0 } else { (-node.height) as i64 };
                (is_full, node.ready.max(now) as i64, node.slots > 0.0, urgency, free[place])
            };
            let Some(place) = (0..free.len()).min_by_key(rank) else { return order };
            let index = free.swap_remove(place);
            let node = nodes[index].clone();
            let issued = node.ready.max(now);
            now = issued + node.slots;
            waiting += node.loaded;
            node.producers
                .iter()
                .for_each(|&producer| waiting -= std::mem::take(&mut nodes[producer].loaded));
            let users = node.users.iter().map(|&user| (user, issued + node.latency));
            for (next, ready) in users.chain(node.followers.iter().map(|&follower| (follower, issued))) {
                nodes[next].ready = nodes[next].ready.max(ready);
                nodes[next].waits_for -= 1;
                if nodes[next].waits_for == 0 {
                    free.push(next);
                }
            }
            order.push(index);
        }
    }
}

fn may_alias(a: &Instruction, b: &Instruction, same_copy: bool) -> bool {
    let space =
        |it: &Instruction| ["global", "shared", "local", "const"].into_iter().find(|space| it.has(space));
    let apart = match (a.address, b.address) {
        (Some((base, offset)), Some((other, other_offset))) => {
            same_copy && base == other && offset != other_offset
        }
        _ => false,
    };
    !apart && !a.has("nc") && !b.has("nc") && space(a).zip(space(b)).is_none_or(|(a, b)| a == b)
}
