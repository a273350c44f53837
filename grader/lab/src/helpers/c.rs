//! The files that a source in C, C++ or CUDA includes, and the sources that go with its headers.

use super::wanted::{Wanted, folder_of, resolve};
use crate::language::Language;

const HEADERS: [&str; 5] = ["h", "hh", "hpp", "hxx", "cuh"];
/// Each of these is a program's own source, whatever header shares its name.
const NEVER_BESIDE: [&str; 5] = ["cpu", "gpu", "mpi", "tests", "main"];

/// The path in `#include "path"`.
fn directive(code: &str) -> Option<&str> {
    let after = code.trim_start_matches('\u{feff}').trim_start().strip_prefix('#')?;
    Some(after.trim_start().strip_prefix("include")?.trim_start().strip_prefix('"')?.split_once('"')?.0)
}

/// Each path that `text` includes in quotes, outside its comments.
pub(super) fn included(text: &str) -> impl Iterator<Item = &str> {
    let mut is_in_comment = false;
    text.split(['\n', '\r']).filter_map(move |mut rest| {
        let mut path = None;
        loop {
            if is_in_comment {
                let Some((_, after)) = rest.split_once("*/") else { return path };
                (rest, is_in_comment) = (after, false);
            }
            path = path.or(directive(rest));
            let Some((before, after)) = rest.split_once("/*") else { return path };
            if before.contains("//") || before.matches('"').count() % 2 == 1 {
                return path;
            }
            (rest, is_in_comment) = (after, true);
        }
    })
}

/// Beside the file that includes it, and then from the top of the folder.
fn places(file: &str, path: &str) -> Vec<String> {
    let mut places: Vec<_> =
        [folder_of(file), ""].iter().filter_map(|folder| resolve(folder, path)).collect();
    places.dedup();
    places
}

pub(super) fn headers(file: &str, text: &str) -> Vec<Wanted> {
    included(text).map(|path| Wanted { paths: places(file, path), is_optional: false }).collect()
}

/// `util.c` for `util.h`.
pub(super) fn source_beside(file: &str, language: Language) -> Option<Wanted> {
    let (stem, _) =
        file.rsplit_once('.').filter(|(stem, end)| HEADERS.contains(end) && !NEVER_BESIDE.contains(stem))?;
    let paths = sources_in(language).iter().map(|extension| format!("{stem}.{extension}")).collect();
    Some(Wanted { paths, is_optional: true })
}

/// A kernel file beside Rust is compiled alone.
fn sources_in(language: Language) -> &'static [&'static str] {
    match language {
        Language::Rust => &[],
        Language::C => &["c"],
        Language::Cpp => &["cpp", "cc", "cxx", "c"],
        Language::Cuda => &["cu", "cpp", "cc", "cxx", "c"],
    }
}

fn held<'a>(file: &str, path: &str, files: &[(&'a str, &str)]) -> Option<&'a str> {
    places(file, path).iter().find_map(|place| files.iter().map(|&(name, _)| name).find(|name| name == place))
}

/// Whether `file` is a source of `language` that none of `files` includes, so that it must be compiled and linked.
pub fn is_compiled_apart(file: &str, language: Language, files: &[(&str, &str)]) -> bool {
    let includes_it =
        |&(name, text): &(&str, &str)| included(text).any(|path| held(name, path, files) == Some(file));
    file.rsplit_once('.').is_some_and(|(_, extension)| sources_in(language).contains(&extension))
        && !files.iter().any(includes_it)
}

/// `text`, with each of `files` that it includes named by its whole path. NVRTC knows a header by one name alone.
pub fn with_whole_paths(file: &str, text: &str, files: &[(&str, &str)]) -> String {
    let renamed = |line: &str| {
        let path = directive(line)?;
        Some(line.replacen(&format!("\"{path}\""), &format!("\"{}\"", held(file, path, files)?), 1))
    };
    text.split_inclusive(['\n', '\r']).map(|line| renamed(line).unwrap_or_else(|| line.to_owned())).collect()
}
