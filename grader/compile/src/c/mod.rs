//! C, C++ and CUDA C++: the `main` that calls a solution, its compilers and sanitizers, and what they say.

mod build;
mod finding;
pub(crate) mod folder;
mod glue;
pub(crate) mod harness;
mod memory_errors;
mod messages;
mod races;
mod reports;
mod source;
mod toolchain;

use parlab_lab::{Technique, Track};
use parlab_report::Build;

use crate::rust::linked::elf_names;
use crate::unit::{Hazards, Unit};
pub(crate) use build::Compilers;
pub(crate) use finding::finding;
pub(crate) use glue::source_key;
pub use toolchain::c_compiler;

/// With one of these, threads can be ordered in a way that the race detector does not see.
const FENCES: [&str; 4] = ["flush", "atomic_thread_fence", "__atomic_thread_fence", "__sync_synchronize"];
/// Each library sort, by how its symbol begins.
const SORTS: [(&str, &str); 7] = [
    ("qsort", "qsort"),
    ("_ZSt4sort", "std::sort"),
    ("_ZSt11stable_sort", "std::stable_sort"),
    ("_ZSt12partial_sort", "std::partial_sort"),
    ("_ZSt11nth_element", "std::nth_element"),
    ("_ZSt9sort_heap", "std::sort_heap"),
    ("_ZNSt14priority_queue", "std::priority_queue"),
];

pub(crate) fn hazards(unit: &Unit) -> Hazards {
    let has_fence = |line: &str| {
        let may_be = |word: &&str| *word != "flush" || line.contains("omp ");
        FENCES.iter().filter(|word| may_be(word)).any(|word| source::mentions(line, word))
    };
    // A fence orders nothing without an atomic variable.
    let has_both = |code: String| code.lines().any(has_fence) && code.contains("atomic");
    let uses_fences = unit.files.iter().any(|(_, text)| has_both(source::without_comments(text)));
    Hazards {
        has_unsafe: true,
        shares_state: true,
        races_messages: false,
        asks_for_target: false,
        uses_fences,
    }
}

/// The simulator and the CUDA runtime check a gpu track. MPI's own threads would confuse the race detector.
pub(crate) fn sanitizers(unit: &Unit) -> &'static [Build] {
    match unit.track {
        Track::Gpu => &[],
        Track::Cpu if !hazards(unit).uses_fences => &[Build::Checked, Build::Races],
        Track::Cpu | Track::Mpi => &[Build::Checked],
    }
}

pub(crate) fn forbidden(program: &[u8], technique: Technique) -> Option<String> {
    let symbols = elf_names(program).unwrap_or(program).split(|&byte| byte == 0);
    let named = |symbol: &[u8]| SORTS.iter().find(|(start, _)| symbol.starts_with(start.as_bytes()));
    let sort = symbols.filter(|_| technique == Technique::NoLibrarySort).find_map(named);
    sort.map(|(_, name)| (*name).to_owned())
}
