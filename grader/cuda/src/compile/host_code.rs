//! Leaves the host's part out of a whole CUDA program, since NVRTC refuses a file that has one.
//!
//! Lines and columns stay where they are. Whatever device code names is kept, so a helper that lacks its
//! `__device__` still gets the compiler's own message.

use std::collections::HashSet;
use std::ops::Range;

const DEVICE_WORDS: [&str; 5] = ["__global__", "__device__", "__constant__", "__shared__", "__managed__"];
/// Declarations that start with these words, or with `typedef` and one of them, cost nothing, or have no name that
/// could be followed.
const KEPT_WORDS: [&str; 4] = ["using", "namespace", "enum", "static_assert"];

/// Device code can use a declaration with one of these words. Any other is a variable or a function of the host.
const SHARED_WORDS: [&str; 7] = ["const", "constexpr", "typedef", "using", "struct", "class", "union"];

/// A word or one mark, outside comments and literals.
#[derive(Clone, Copy)]
struct Token<'a> {
    text: &'a str,
    start: usize,
    /// Where the preprocessor directive that it is part of starts.
    directive: Option<usize>,
}

fn is_word(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_'
}

/// The length of the quoted literal that starts `text`. One that is never closed ends with its line.
fn literal_length(text: &str) -> usize {
    let quote = text.as_bytes()[0];
    let mut escaped = false;
    let closes = |&byte: &u8| {
        let closes = !escaped && (byte == quote || byte == b'\n');
        escaped = !escaped && byte == b'\\';
        closes
    };
    text.as_bytes()[1..].iter().position(closes).map_or(text.len(), |index| index + 2)
}

fn tokens(text: &str) -> Vec<Token<'_>> {
    let mut found = Vec::new();
    let mut start = 0;
    let mut directive = None;
    while let Some(first) = text[start..].chars().next() {
        let rest = &text[start..];
        let (length, counts) = match first {
            _ if rest.starts_with("//") => (rest.find('\n').unwrap_or(rest.len()), false),
            _ if rest.starts_with("/*") => (rest[2..].find("*/").map_or(rest.len(), |end| end + 4), false),
            _ if rest.starts_with("\\\n") => (2, false),
            '"' | '\'' => (literal_length(rest), true),
            // A quote inside a number separates digits.
            '0'..='9' => (rest.find(|c| !is_word(c) && c != '\'').unwrap_or(rest.len()), true),
            _ if is_word(first) => (rest.find(|c| !is_word(c)).unwrap_or(rest.len()), true),
            _ => (first.len_utf8(), !first.is_whitespace()),
        };
        match first {
            '#' => directive = directive.or(Some(start)),
            _ if first == '\n' || counts && rest[..length].ends_with('\n') => directive = None,
            _ => {}
        }
        found.extend(counts.then(|| Token { text: &rest[..length], start, directive }));
        start += length;
    }
    found
}

/// The declarations at the top level and inside namespaces, as ranges of `code`.
fn declarations(code: &[Token]) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    let mut first = 0;
    let mut depth = 0usize;
    let mut is_function = false;
    for (index, token) in code.iter().enumerate() {
        let head = &code[first..index];
        let mut ends = depth == 0 && token.text == ";";
        match token.text {
            "{" | "}" if depth == 0 && (token.text == "}" || opens_scope(head)) => first = index + 1,
            "{" | "(" => {
                if depth == 0 && token.text == "{" {
                    let after_parameters =
                        head.iter().rfind(|token| !["const", "noexcept"].contains(&token.text));
                    is_function = after_parameters.is_some_and(|token| token.text == ")");
                }
                depth += 1;
            }
            "}" | ")" => {
                depth = depth.saturating_sub(1);
                ends = depth == 0 && token.text == "}" && is_function;
            }
            _ => {}
        }
        if ends {
            found.push(first..index + 1);
            first = index + 1;
        }
    }
    found
}

fn opens_scope(head: &[Token]) -> bool {
    matches!(head, [first, ..] if first.text == "namespace")
        || matches!(head, [_, language] if language.text == "\"C\"")
}

/// The names that a declaration may introduce: the words outside its brackets that stand before one, or before
/// `=`, `,`, `:` or `;`.
fn names<'a>(declaration: &[Token<'a>]) -> Vec<&'a str> {
    let mut found = Vec::new();
    let mut depth = 0;
    for three in declaration.windows(2).zip(declaration.iter().skip(2).map(Some).chain([None])) {
        let ([token, next], after) = three else { continue };
        let is_scope = next.text == ":" && after.is_some_and(|after| after.text == ":");
        // A pointer to a function: `(*name)`.
        found.extend(
            after.filter(|_| depth == 0 && [token.text, next.text] == ["(", "*"]).map(|name| name.text),
        );
        match token.text {
            "(" | "{" | "[" => depth += 1,
            ")" | "}" | "]" => depth -= 1,
            name if name.starts_with(is_word) && "({[=,:;".contains(next.text) && depth == 0 && !is_scope => {
                found.push(name)
            }
            _ => {}
        }
    }
    found
}

#[derive(PartialEq, Eq, Hash)]
enum Mention<'a> {
    Named(&'a str),
    Called(&'a str),
}

fn mentions<'a>(code: &[Token<'a>]) -> impl Iterator<Item = Mention<'a>> {
    let calls = code.windows(2).filter(|pair| pair[1].text == "(").map(|pair| Mention::Called(pair[0].text));
    code.iter().map(|token| Mention::Named(token.text)).chain(calls)
}

/// `text` with spaces in place of each declaration that device code does not need. A file with no `main` and no
/// launch comes back as it is.
pub(super) fn remove(text: &str) -> String {
    let (directives, code): (Vec<_>, Vec<_>) =
        tokens(text).into_iter().partition(|token| token.directive.is_some());
    let spells = |words: &[&str]| {
        code.windows(words.len()).any(|run| run.iter().map(|token| token.text).eq(words.iter().copied()))
    };
    if !spells(&["main", "("]) && !spells(&["<", "<", "<"]) {
        return text.to_owned();
    }
    // A macro is followed like a declaration, and is never removed.
    let macros = directives.chunk_by(|a, b| a.directive == b.directive).filter_map(|line| match line {
        [_, define, name, body @ ..] if define.text == "define" => Some((name.text, body)),
        _ => None,
    });
    let mut markers: HashSet<&str> = DEVICE_WORDS.into_iter().collect();
    let mut pending = Vec::new();
    for (name, body) in macros {
        if body.iter().any(|token| markers.contains(token.text)) {
            markers.insert(name);
        }
        pending.push((vec![Mention::Named(name)], body));
    }
    let mut needed = HashSet::new();
    for declaration in declarations(&code).into_iter().map(|range| &code[range]) {
        let first = declaration.iter().find(|token| token.text != "typedef");
        let is_kept = first.is_some_and(|token| KEPT_WORDS.contains(&token.text));
        if is_kept || declaration.iter().any(|token| markers.contains(token.text)) {
            needed.extend(mentions(declaration));
        } else {
            // A kernel's own variable often has the name of one of the host's, which it does not need.
            let mut head = declaration.iter().take_while(|token| token.text != "(");
            let is_shared = head.any(|token| SHARED_WORDS.contains(&token.text));
            let wanted_as = if is_shared { Mention::Named } else { Mention::Called };
            pending.push((names(declaration).into_iter().map(wanted_as).collect(), declaration));
        }
    }
    while let Some(index) =
        pending.iter().position(|(names, _)| names.iter().any(|name| needed.contains(name)))
    {
        needed.extend(mentions(pending.swap_remove(index).1));
    }
    let mut bytes = text.as_bytes().to_vec();
    for token in pending.iter().flat_map(|(_, tokens)| *tokens).filter(|token| token.directive.is_none()) {
        bytes[token.start..][..token.text.len()]
            .iter_mut()
            .filter(|byte| **byte != b'\n')
            .for_each(|byte| *byte = b' ');
    }
    String::from_utf8_lossy(&bytes).into_owned()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    #[test]
    fn enumerators_and_alias_templates_that_a_kernel_names_are_kept() {
        let device = "typedef enum { CLAMP, WRAP } Border;
            template <typename T> using Row = T[4];
            __global__ void k(int* x) { Row<int> row = {WRAP}; *x = row[0]; }";
        assert_eq!(super::remove(&format!("{device} int main() {{}}")).trim_end(), device);
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: prop::test_runner::RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn any_text_keeps_its_lines_and_columns(
            text in r#"(main\(|__global__|#define|namespace|/\*|\*/|//|[ \n{}()\[\];=*"'\\é1a]){0,60}"#
        ) {
            let lengths = |text: &str| text.split('\n').map(str::len).collect::<Vec<_>>();
            prop_assert_eq!(lengths(&super::remove(&text)), lengths(&text));
        }
    }
}
