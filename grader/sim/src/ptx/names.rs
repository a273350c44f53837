//! The names that the user wrote, recovered from mangled ones.
//!
//! A demangler such as `cpp_demangle` gives the whole declaration as text, which would have to be parsed again for
//! the one name that a finding needs.

/// Stands between a name and the number of its part, if an earlier part of a linked module has that name too.
pub(crate) const PART_MARK: &str = "$part";

/// The unqualified name in `symbol`: `tile` for `_ZZ6forcesPfE4tile`, `add` for `_ZN2ns3addIfEEvPT_`.
pub fn source_name(symbol: &str) -> &str {
    let symbol = symbol.split(PART_MARK).next().unwrap_or(symbol);
    // Separate compilation puts its file before a `static` name.
    let symbol = symbol.strip_prefix("__nv_static_").and_then(after_file).unwrap_or(symbol);
    let Some(mangled) = symbol.strip_prefix("_Z") else {
        return symbol.split_once("_$_").map_or(symbol, |(_, name)| name);
    };
    let found = match mangled.strip_prefix('Z') {
        Some(local) => local_name(local),
        None => last_component(mangled),
    };
    found.unwrap_or(symbol)
}

/// What follows `<length>_<file>_`.
fn after_file(text: &str) -> Option<&str> {
    let (length, rest) = text.split_once('_')?;
    rest.get(length.parse::<usize>().ok()? + 1..)
}

/// Splits a leading `<length><name>` from what follows it.
fn component(text: &str) -> Option<(&str, &str)> {
    let digits = text.bytes().take_while(u8::is_ascii_digit).count();
    text[digits..].split_at_checked(text[..digits].parse().ok()?)
}

fn last_component(mangled: &str) -> Option<&str> {
    let nested = mangled.starts_with('N');
    let (mut name, mut rest) = component(mangled.trim_start_matches(['N', 'L', 'K']))?;
    while let Some(next) = component(rest.trim_start_matches('L')).filter(|_| nested) {
        (name, rest) = next;
    }
    Some(name)
}

/// A function's own variable follows an `E` and ends the symbol, but for a number that tells twins apart.
fn local_name(mangled: &str) -> Option<&str> {
    mangled.match_indices('E').find_map(|(index, _)| {
        let (name, rest) = component(&mangled[index + 1..])?;
        rest.bytes().all(|byte| byte == b'_' || byte.is_ascii_digit()).then_some(name)
    })
}

#[cfg(test)]
mod tests {
    use super::source_name;

    #[test]
    fn mangled_symbols_give_the_name_in_the_source() {
        for (symbol, name) in [
            ("plain", "plain"),
            ("_Z6forcesP6float4i", "forces"),
            ("_Z1k6float4", "k"),
            ("_ZN2ns3addIfEEvPT_", "add"),
            ("_ZZ1kE1s", "s"),
            ("_ZZ6reduceILi256EEvPfE4tile_0", "tile"),
            ("_ZL7weights", "weights"),
            ("_Z99", "_Z99"),
        ] {
            assert_eq!(source_name(symbol), name);
        }
    }
}
