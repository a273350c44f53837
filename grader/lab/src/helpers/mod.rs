//! A solution's helper files: the modules and headers that its own files name, and those that they name in turn.
//!
//! They are found by reading the source, so that every command takes the same files and no compiler is needed.

mod c;
pub mod rust;
mod wanted;

use std::collections::VecDeque;

use crate::c::HEADER;
use crate::folder::MAX_DEPTH;
use crate::language::Language;
use crate::track::Track;

pub use c::{is_compiled_apart, with_whole_paths};
pub use wanted::Wanted;

/// Of one track, with those that the lab lists.
const MAX_FILES: usize = 64;
const MAX_BYTES: usize = 4 << 20;

/// What the name of a helper ends in.
pub const EXTENSIONS: [&str; 15] =
    ["rs", "h", "hh", "hpp", "hxx", "cuh", "inc", "inl", "tcc", "ipp", "c", "cc", "cpp", "cxx", "cu"];

/// The grader's own files begin with `_`, and it writes `lab.h` itself.
fn can_be_helper(path: &str) -> bool {
    let is_plain = |part: &str| {
        !part.starts_with(['.', '-']) && part.chars().all(|c| c.is_alphanumeric() || "-_.+ ".contains(c))
    };
    path.rsplit_once('.').is_some_and(|(_, extension)| EXTENSIONS.contains(&extension))
        && path.split('/').all(is_plain)
        && path.matches('/').count() <= MAX_DEPTH
        && !path.starts_with('_')
        && path != HEADER
}

/// Adds to `files`, as (name, text), every helper of theirs that `find` comes up with. It stops soon after a limit is
/// passed, which [`excess`] then tells.
pub fn follow<T: AsRef<str>, E>(
    track: Track,
    language: Language,
    files: &mut Vec<(String, T)>,
    mut find: impl FnMut(&Wanted) -> Result<Option<(String, T)>, E>,
) -> Result<(), E> {
    let main = language.main_file(track);
    let mut unread: VecDeque<_> = (0..files.len()).map(|index| (index, files[index].0 == main)).collect();
    while let Some((index, owns_folder)) = unread.pop_front() {
        let (name, text) = (files[index].0.as_str(), files[index].1.as_ref());
        let mut named = match name.ends_with(".rs") {
            true => rust::modules(name, text, owns_folder, name == main),
            false => c::headers(name, text).into_iter().map(|wanted| (wanted, false)).collect(),
        };
        named.extend(c::source_beside(name, language).map(|wanted| (wanted, false)));
        for (mut wanted, owns_folder) in named {
            wanted.paths.retain(|path| can_be_helper(path));
            let is_held = |path: &String| files.iter().any(|(held, _)| held == path);
            if wanted.paths.first().is_none_or(is_held) || excess(files).is_some() {
                continue;
            }
            if let Some(found) = find(&wanted)?.filter(|(path, _)| !is_held(path)) {
                unread.push_back((files.len(), owns_folder));
                files.push(found);
            }
        }
    }
    Ok(())
}

/// Which limit a track's `files` are over, in words that follow "the track has".
pub fn excess<T: AsRef<str>>(files: &[(String, T)]) -> Option<String> {
    let bytes: usize = files.iter().map(|(_, text)| text.as_ref().len()).sum();
    let many = (files.len() > MAX_FILES).then(|| format!("more than {MAX_FILES} files"));
    many.or_else(|| (bytes > MAX_BYTES).then(|| format!("more than {} MiB of source", MAX_BYTES >> 20)))
}

/// The paths from the root of the disk that a file names. They lead nowhere on another machine.
pub fn absolute_paths<'a>(name: &str, text: &'a str) -> Vec<&'a str> {
    let mut paths = if name.ends_with(".rs") { rust::paths(text) } else { c::included(text).collect() };
    paths.retain(|path| path.starts_with('/'));
    paths
}

/// Which files are taken, for a student whose compiler has missed one.
pub fn rule(language: Language) -> &'static str {
    match language {
        Language::Rust => {
            "a module is a file in this lab's folder or below it: `mod edges;` takes edges.rs or edges/mod.rs, and no \
             other kind of file is taken"
        }
        _ => {
            "a header of your own must lie in this lab's folder or below it, end in .h, .hpp, .cuh or .inc, and be named \
             in quotes by its path from the file that includes it"
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    /// The first of `folder` is the main file.
    fn taken(language: Language, folder: &[(&str, &str)]) -> String {
        let mut files = vec![(folder[0].0.to_owned(), folder[0].1)];
        let find = |wanted: &Wanted| {
            let held = wanted.paths.iter().find_map(|path| folder.iter().find(|(name, _)| name == path));
            Ok::<_, ()>(held.map(|&(name, text)| (name.to_owned(), text)))
        };
        follow(Track::Cpu, language, &mut files, find).unwrap();
        files[1..].iter().map(|(name, _)| name.as_str()).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn modules_are_found_where_rustc_looks_for_them() {
        let main = "pub(crate) mod a; mod r#b ; // mod old;\n#[cfg(test)] mod tests; mod inline { fn f() {} mod c; }\n\
                    #[path = \"x/../far/d.rs\"] #[allow(unused)] pub mod d; const S: &str = \"mod old;\"; mod e; include!(\"table.rs\");";
        let mut folder =
            vec![("cpu.rs", main), ("a.rs", "mod a1;"), ("b/mod.rs", "mod b1;"), ("far/d.rs", "mod d1;")];
        let leaves = "a/a1.rs b/b1.rs inline/c.rs far/d1.rs cpu/e.rs table.rs old.rs tests.rs a1.rs c.rs";
        folder.extend(leaves.split(' ').map(|name| (name, "")));
        assert_eq!(
            taken(Language::Rust, &folder),
            "a.rs b/mod.rs inline/c.rs far/d.rs cpu/e.rs table.rs a/a1.rs b/b1.rs far/d1.rs"
        );
    }

    #[test]
    fn headers_are_found_beside_their_includer_and_bring_their_sources() {
        let main = "#include \"lab.h\"\n # include\"inc/a.h\" // why\n/* x\n#include \"old.h\"\n*/\n#include <sys.h>\n\
                    #include \"../out.h\"\n#include \"cpu.h\"\n#include \"notes.txt\"";
        let mut folder =
            vec![("cpu.c", main), ("inc/a.h", "#include \"b.h\"\n#include \"../top.h\"\n#include \"a.h\"")];
        let leaves = "inc/b.h b.h top.h inc/a.c lab.h old.h old.c sys.h out.h cpu.h cpu.cpp notes.txt";
        folder.extend(leaves.split(' ').map(|name| (name, "")));
        assert_eq!(taken(Language::C, &folder), "inc/a.h cpu.h inc/b.h top.h inc/a.c");
    }

    proptest! {
        #[test]
        fn no_text_leads_out_of_the_folder_or_past_the_limit(
            text in r##"(mod |a|;|\{|\}|#\[path="|"\]|\.\./|/|\.rs|\.h|"|'|é|\n#include "|/\*|\*/|r#){0,40}"##,
            language in prop::sample::select(vec![Language::Rust, Language::C]),
        ) {
            let mut files = vec![(language.main_file(Track::Cpu), text.as_str())];
            let anything = |wanted: &Wanted| Ok::<_, ()>(Some((wanted.paths[0].clone(), text.as_str())));
            follow(Track::Cpu, language, &mut files, anything).unwrap();
            prop_assert!(files.len() <= MAX_FILES + 1);
            prop_assert!(files.iter().all(|(name, _)| name.split('/').all(|part| !["", ".", ".."].contains(&part))));
        }
    }
}
