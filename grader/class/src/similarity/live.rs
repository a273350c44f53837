//! Which code a program can reach, judged by names alone. What nothing mentions is padding.
//!
//! It is a guess, made without a compiler. So work is also compared whole, and a wrong guess hides nothing.

use std::collections::{BTreeSet, HashMap};

use super::tokens::{Token, is_word_character};

/// What a definition's attributes and its words before the name may take.
const MAX_HEAD_TOKENS: usize = 64;
/// A statement with one of these among its first words defines nothing.
const NOT_DEFINING: [&str; 12] =
    ["as", "break", "case", "else", "for", "goto", "if", "impl", "match", "return", "use", "while"];
/// Each may have brackets after it, before the name that is defined.
const QUALIFIERS: [&str; 6] = ["#", "pub", "template", "__attribute__", "__align__", "__launch_bounds__"];

/// A function, a constant, a type or a variable, with all that lies within it.
#[derive(Default)]
struct Definition<'a> {
    name: &'a str,
    /// The depth of brackets at which it stands.
    depth: usize,
    /// After `=`, it ends at a semicolon and not at a brace.
    has_value: bool,
    /// The definition that it lies within.
    parent: usize,
    mentions: Vec<&'a str>,
}

/// The name that the statement at the start of `tokens` defines. Code that is switched off has the empty name.
fn defined_name<'a>(tokens: &[Token<'a>]) -> Option<&'a str> {
    let mut rest = &tokens[..tokens.len().min(MAX_HEAD_TOKENS)];
    let starts_with =
        |texts: &[&str]| rest.iter().map(|token| token.text).take(texts.len()).eq(texts.iter().copied());
    if [&["if", "false", "{"][..], &["if", "(", "false", ")"], &["if", "(", "0", ")"]]
        .into_iter()
        .any(starts_with)
    {
        return Some("");
    }
    let mut words = Vec::new();
    while let [first, after @ ..] = rest {
        let close = after.first().and_then(|next| {
            [("(", ")"), ("[", "]"), ("<", ">")].into_iter().find(|pair| pair.0 == next.text)
        });
        rest = match close.filter(|_| QUALIFIERS.contains(&first.text)) {
            Some((_, close)) => &after[after.iter().position(|token| token.text == close)? + 1..],
            None if NOT_DEFINING.contains(&first.text) => return None,
            None if first.is_word() => {
                words.push(first.text);
                after
            }
            None if !words.is_empty() && (first.is_string() || matches!(first.text, "*" | "&" | "!")) => {
                after
            }
            None => break,
        };
    }
    // `let (a, b)` and `let Some(a)` bind names that are not looked for.
    let is_pattern = words.first() == Some(&"let")
        && !rest.first().is_some_and(|next| matches!(next.text, ":" | "=" | ";"));
    words.last().copied().filter(|_| words.len() > 1 && !is_pattern)
}

/// The definitions in `tokens`, after one that stands for the top level, and the innermost of them for each token.
fn definitions<'a>(tokens: &[Token<'a>]) -> (Vec<Definition<'a>>, Vec<usize>) {
    let mut all = vec![Definition::default()];
    let mut owners = Vec::with_capacity(tokens.len());
    let (mut current, mut depth) = (0, 0usize);
    let mut is_in_directive = false;
    for (at, token) in tokens.iter().enumerate() {
        let before = at.checked_sub(1).map(|before| &tokens[before]);
        let ends_directive = is_in_directive && before.is_some_and(|before| before.line != token.line);
        is_in_directive &= !ends_directive;
        is_in_directive |= token.text == "#" && tokens.get(at + 1).is_some_and(Token::is_word);
        let starts_statement = ends_directive || before.is_none_or(Token::ends_statement);
        let is_within_head = current != 0 && all[current].depth == depth;
        if starts_statement
            && !is_within_head
            && let Some(name) = defined_name(&tokens[at..])
        {
            all.push(Definition { name, depth, parent: current, ..Definition::default() });
            current = all.len() - 1;
        }
        match token.text {
            "(" | "[" | "{" => depth += 1,
            ")" | "]" | "}" => depth = depth.saturating_sub(1),
            _ => {}
        }
        while all[current].depth > depth {
            current = all[current].parent;
        }
        owners.push(current);
        let definition = &mut all[current];
        // Host code names its kernels in strings.
        if token.is_word() || token.is_string() {
            let words = token.text.split(|c| !is_word_character(c));
            definition
                .mentions
                .extend(words.filter(|&word| !matches!(word, "" | "_") && word != definition.name));
        }
        if definition.depth == depth {
            definition.has_value |= token.text == "=";
            if token.text == ";" || token.text == "}" && !definition.has_value {
                current = definition.parent;
            }
        }
    }
    (all, owners)
}

/// The names that `tokens` define at their top level.
pub fn top_names<'a>(tokens: &[Token<'a>]) -> impl Iterator<Item = &'a str> {
    let all = definitions(tokens).0.into_iter().skip(1);
    all.filter(|definition| definition.parent == 0).map(|definition| definition.name)
}

/// Each of `files` without the definitions that cannot be reached from those called `entries`.
pub fn code<'a>(files: &[Vec<Token<'a>>], entries: &BTreeSet<String>) -> Vec<Vec<Token<'a>>> {
    let parsed: Vec<_> = files.iter().map(|tokens| definitions(tokens)).collect();
    let mut unreached = HashMap::<&str, Vec<(usize, usize)>>::new();
    for (file, (all, _)) in parsed.iter().enumerate() {
        for (number, definition) in all.iter().enumerate().skip(1) {
            unreached.entry(definition.name).or_default().push((file, number));
        }
    }
    let mut is_live: Vec<_> = parsed.iter().map(|(all, _)| vec![false; all.len()]).collect();
    // A name counts only once the definition around it does, or a dead function's `let x` would live by another `x`.
    let mut waiting = HashMap::<(usize, usize), Vec<(usize, usize)>>::new();
    let mut reached: Vec<_> =
        entries.iter().filter_map(|name| unreached.remove(name.as_str())).flatten().collect();
    if reached.is_empty() {
        return files.to_vec();
    }
    reached.extend((0..files.len()).map(|file| (file, 0)));
    while let Some((file, number)) = reached.pop() {
        let definition = &parsed[file].0[number];
        if number != 0 && !is_live[file][definition.parent] {
            waiting.entry((file, definition.parent)).or_default().push((file, number));
            continue;
        }
        is_live[file][number] = true;
        reached.extend(waiting.remove(&(file, number)).unwrap_or_default());
        reached.extend(definition.mentions.iter().filter_map(|name| unreached.remove(name)).flatten());
    }
    let keep = |file: usize| {
        let owned = files[file].iter().zip(&parsed[file].1);
        owned.filter(|&(_, &owner)| is_live[file][owner]).map(|(&token, _)| token).collect()
    };
    (0..files.len()).map(keep).collect()
}
