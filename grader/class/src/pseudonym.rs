//! Names for a leaderboard. Without the course's seed, nobody can tell whose one is.

use std::collections::BTreeSet;

use parlab_base::hash;

const COLOURS: [&str; 32] = [
    "Amber", "Aqua", "Azure", "Beige", "Bronze", "Cedar", "Cobalt", "Copper", "Coral", "Crimson", "Cyan",
    "Ebony", "Emerald", "Golden", "Hazel", "Indigo", "Ivory", "Jade", "Lemon", "Lilac", "Maroon", "Mint",
    "Navy", "Ochre", "Olive", "Pearl", "Ruby", "Rusty", "Scarlet", "Silver", "Teal", "Violet",
];
const BIRDS: [&str; 32] = [
    "Albatross",
    "Avocet",
    "Condor",
    "Crane",
    "Curlew",
    "Dove",
    "Eagle",
    "Egret",
    "Falcon",
    "Finch",
    "Gannet",
    "Heron",
    "Ibis",
    "Jay",
    "Kestrel",
    "Kingfisher",
    "Lark",
    "Magpie",
    "Merlin",
    "Oriole",
    "Osprey",
    "Owl",
    "Pelican",
    "Petrel",
    "Plover",
    "Puffin",
    "Raven",
    "Robin",
    "Swift",
    "Tern",
    "Toucan",
    "Wren",
];

/// A name for `id` that is not yet in `taken`, and now is.
pub fn choose(seed: u64, id: &str, taken: &mut BTreeSet<String>) -> String {
    let candidate = |attempt: u64| {
        let bits = hash::derive_seed(seed, &format!("pseudonym {attempt} {id}"));
        let colour = COLOURS[(bits % 32) as usize];
        let bird = BIRDS[(bits / 32 % 32) as usize];
        format!("{colour} {bird} {}", 10 + (bits >> 10) % (90 << (attempt / 4).min(32)))
    };
    (0..u64::MAX).map(candidate).find(|name| taken.insert(name.clone())).unwrap_or_default()
}
