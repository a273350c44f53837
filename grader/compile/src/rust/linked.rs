//! Reads from an unoptimised program's symbols which library functions the solution calls.
//!
//! The libraries themselves are optimised, so their small functions have no symbols unless the solution uses them.

use parlab_lab::Technique;

const SORTS: [&str; 3] = ["sort", "par_sort", "select_nth_unstable"];
const OF_RAYON: [&str; 5] = [
    "rayon::iter::",
    "rayon::slice::",
    "rayon_core::join::join",
    "rayon_core::scope::",
    "rayon_core::spawn::",
];

/// The name of a function in `program` that `technique` forbids.
pub fn forbidden(program: &[u8], technique: Technique) -> Option<String> {
    let names = elf_names(program).unwrap_or(program).split(|&byte| byte == 0);
    let names = names.filter_map(|name| rustc_demangle::try_demangle(str::from_utf8(name).ok()?).ok());
    names.filter_map(|name| breach(&format!("{name:#}"), technique)).min_by_key(String::len)
}

fn breach(path: &str, technique: Technique) -> Option<String> {
    match technique {
        // Every program holds these crates, for its backtraces, and they sort.
        _ if path.contains("gimli::") || path.contains("addr2line::") => None,
        Technique::NoLibrarySort if path.contains("binary_heap::BinaryHeap") => Some("BinaryHeap".to_owned()),
        Technique::NoLibrarySort => {
            // As rustc's two ways of naming symbols have it.
            let method = ["<impl [T]>::", "]>::", "ParallelSliceMut::", "ParallelSliceMut<"]
                .iter()
                .find_map(|owner| {
                    let after = path.split_once(owner)?.1;
                    if owner.ends_with('<') { Some(after.split_once(">::")?.1) } else { Some(after) }
                })?;
            let is_of_library =
                ["core::", "alloc::", "rayon::", "<["].iter().any(|start| path.starts_with(start));
            let name = method.split("::").next()?;
            (is_of_library && SORTS.iter().any(|sort| name.starts_with(sort))).then(|| name.to_owned())
        }
        Technique::NoRayon => OF_RAYON.iter().any(|start| path.contains(start)).then(|| "rayon".to_owned()),
        _ => None,
    }
}

/// The strings of a 64-bit ELF file's symbol table. The rest of such a file names inlined functions too.
pub(crate) fn elf_names(program: &[u8]) -> Option<&[u8]> {
    const SYMBOL_TABLE: usize = 2;
    let number = |at: usize, bytes: usize| {
        Some(
            program
                .get(at..at.checked_add(bytes)?)?
                .iter()
                .rfold(0, |sum, &byte| sum << 8 | usize::from(byte)),
        )
    };
    program.starts_with(b"\x7fELF").then_some(())?;
    let (first, size, count) = (number(0x28, 8)?.min(program.len()), number(0x3a, 2)?, number(0x3c, 2)?);
    let symbols =
        (0..count).map(|index| first + index * size).find(|&at| number(at + 4, 4) == Some(SYMBOL_TABLE))?;
    let strings = first + number(symbols + 0x28, 4)? * size;
    program.get(number(strings + 0x18, 8)?..)?.get(..number(strings + 0x20, 8)?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_librarys_sort_is_told_from_ones_own_and_from_the_librarys_insides() {
        let sort = |path| breach(path, Technique::NoLibrarySort);
        assert_eq!(sort("core::slice::<impl [T]>::sort_unstable").unwrap(), "sort_unstable");
        assert_eq!(sort("<[i32]>::sort_by::<solution::f::{closure#0}>").unwrap(), "sort_by");
        assert_eq!(sort("rayon::slice::ParallelSliceMut::par_sort").unwrap(), "par_sort");
        assert_eq!(sort("<[u8] as rayon::slice::ParallelSliceMut<u8>>::par_sort").unwrap(), "par_sort");
        for allowed in [
            "solution::_f64::solution::sort",
            "<[T] as solution::Mine>::sort",
            "core::slice::sort::stable::driftsort_main",
            "<[addr2line::line::LineSequence]>::sort_by_key::<u64>",
            "core::slice::<impl [T]>::is_sorted",
        ] {
            assert_eq!(sort(allowed), None, "{allowed}");
        }
    }
}
