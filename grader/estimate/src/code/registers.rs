//! A guess at a thread's registers, for code that no assembler has seen.

use parlab_sim::listing::Listing;

/// For addresses and loads in flight.
const SPARE_REGISTERS: i64 = 6;

/// The most that are alive at once, if each lives from its first mention to its last, or through the loops that it enters.
pub fn registers_needed(listing: &Listing) -> u32 {
    let mut lives = vec![None; listing.register_bits.len()];
    let mut is_constant = vec![true; lives.len()];
    for (at, instruction) in listing.instructions.iter().enumerate() {
        for register in instruction.sources().chain(instruction.writes.iter().copied()) {
            lives[register as usize].get_or_insert((at, at)).1 = at;
        }
        let is_operand = instruction.has("param")
            || instruction.opcode() == "cvta"
            || instruction.opcode() == "mov" && instruction.sources().next().is_none();
        instruction.writes.iter().for_each(|&register| is_constant[register as usize] &= is_operand);
    }
    let extents = listing.loops.iter().filter_map(|body| {
        let (first, last) = (body.blocks.first()?, body.blocks.last()?);
        Some(listing.blocks[*first].instructions.start..listing.blocks[*last].instructions.end)
    });
    let extents: Vec<_> = extents.collect();
    let mut changes = vec![0i64; listing.instructions.len() + 1];
    for (register, life) in lives.into_iter().enumerate().filter(|&(register, _)| !is_constant[register]) {
        let Some((first, last)) = life else { continue };
        let entered = extents.iter().filter(|extent| first < extent.start && extent.contains(&last));
        let words = i64::from(listing.register_bits[register].div_ceil(32));
        let words = if listing.register_bits[register] == 1 { 0 } else { words };
        changes[first] += words;
        changes[entered.map(|extent| extent.end).max().unwrap_or(last)] -= words;
    }
    let alive = changes.into_iter().scan(0, |alive, change| {
        *alive += change;
        Some(*alive)
    });
    (alive.max().unwrap_or(0) + SPARE_REGISTERS).clamp(32, 255) as u32
}
