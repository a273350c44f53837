//! The modules that a Rust file declares, and the places where rustc looks for them.

use super::wanted::{Wanted, folder_of, resolve};

/// The files that `file` asks for, each with whether its own modules would lie beside it, as those of a `mod.rs` do.
///
/// The modules of a main file may also lie in a folder of its name, where Cargo looks if `lib.rs` has a plain `mod cpu;`.
pub(super) fn modules(file: &str, text: &str, owns_folder: bool, is_main: bool) -> Vec<(Wanted, bool)> {
    let (beside, below) = (folder_of(file), file.trim_end_matches(".rs"));
    let mut bases =
        vec![if owns_folder || file.rsplit('/').next() == Some("mod.rs") { beside } else { below }];
    bases.extend(is_main.then_some(below));
    let tokens = tokens(text);
    let mut wanted = Vec::new();
    let mut want = |paths: Vec<Option<String>>, owns_folder| {
        wanted
            .push((Wanted { paths: paths.into_iter().flatten().collect(), is_optional: false }, owns_folder));
    };
    // For each brace that is open, the name of its module if it is one's.
    let mut open: Vec<Option<&str>> = Vec::new();
    // What the attributes of the item in hand have said.
    let (mut path, mut is_for_tests) = (None, false);
    for at in 0..tokens.len() {
        match tokens[at..] {
            ["#", "[", "path", "=", literal, ..] => path = unquoted(literal),
            ["#", "[", "cfg", "(", "test", ")", ..] => is_for_tests = true,
            ["include", "!", _, literal, ..] => {
                want(vec![unquoted(literal).and_then(|path| resolve(beside, path))], true)
            }
            ["mod", name, ";", ..] | ["mod", "r", "#", name, ";", ..] if !is_for_tests => {
                let inline: String = open.iter().flatten().flat_map(|name| [name, "/"]).collect();
                let in_bases = |ends: &[String]| {
                    bases
                        .iter()
                        .flat_map(|base| ends.iter().map(|end| resolve(base, &format!("{inline}{end}"))))
                        .collect()
                };
                match path {
                    Some(path) if inline.is_empty() => want(vec![resolve(beside, path)], true),
                    Some(path) => want(in_bases(&[path.to_owned()]), true),
                    None => want(in_bases(&[format!("{name}.rs"), format!("{name}/mod.rs")]), false),
                }
            }
            ["{", ..] => {
                open.push(tokens[..at].last_chunk().filter(|[word, _]| *word == "mod").map(|[_, name]| *name))
            }
            ["}", ..] => _ = open.pop(),
            _ => {}
        }
        if matches!(tokens[at], ";" | "{" | "}") {
            (path, is_for_tests) = (None, false);
        }
    }
    wanted
}

/// Every path that `text` has the compiler read.
pub(super) fn paths(text: &str) -> Vec<&str> {
    let tokens = tokens(text);
    let named = tokens.windows(4).filter_map(|window| match *window {
        ["[", "path", "=", literal] | ["include" | "include_str" | "include_bytes", "!", _, literal] => {
            unquoted(literal)
        }
        _ => None,
    });
    named.collect()
}

fn unquoted(literal: &str) -> Option<&str> {
    literal.trim_start_matches('r').trim_matches('#').strip_prefix('"')?.strip_suffix('"')
}

/// The words, the literals with their quotes, and the single signs of `source`, without its comments.
pub fn tokens(mut source: &str) -> Vec<&str> {
    let is_letter = |letter: char| letter.is_alphanumeric() || letter == '_';
    let mut tokens = Vec::new();
    while let Some(first) = source.chars().next() {
        let rest = &source[first.len_utf8()..];
        let rest = match first {
            '/' if rest.starts_with('/') => after(rest, "\n"),
            '/' if rest.starts_with('*') => after_comment(&rest[1..]),
            '"' => after_literal(rest, '"'),
            // Otherwise it begins a lifetime.
            '\'' if rest.starts_with('\\') || rest.chars().nth(1) == Some('\'') => after_literal(rest, '\''),
            _ if is_letter(first) => {
                let (word, rest) =
                    source.split_at(source.find(|next| !is_letter(next)).unwrap_or(source.len()));
                let quoted = rest.trim_start_matches('#');
                match quoted.strip_prefix('"').filter(|_| ["r", "br", "cr"].contains(&word)) {
                    Some(raw) => after(raw, &format!("\"{}", &rest[..rest.len() - quoted.len()])),
                    None => rest,
                }
            }
            _ => rest,
        };
        let token = &source[..source.len() - rest.len()];
        tokens.extend((!first.is_whitespace() && (first != '/' || token == "/")).then_some(token));
        source = rest;
    }
    tokens
}

fn after<'a>(text: &'a str, end: &str) -> &'a str {
    text.split_once(end).map_or("", |(_, rest)| rest)
}

fn after_literal(text: &str, quote: char) -> &str {
    let mut letters = text.chars();
    while let Some(letter) = letters.next().filter(|&letter| letter != quote) {
        if letter == '\\' {
            letters.next();
        }
    }
    letters.as_str()
}

/// Block comments nest.
fn after_comment(mut text: &str) -> &str {
    let mut depth = 1;
    while let Some(first) = text.chars().next().filter(|_| depth > 0) {
        let change = i32::from(text.starts_with("/*")) - i32::from(text.starts_with("*/"));
        depth += change;
        text = &text[if change == 0 { first.len_utf8() } else { 2 }..];
    }
    text
}
