//! Source text as tokens, without its comments and layout.
//!
//! The tokeniser is written here because it must read Rust, C and CUDA alike, and work that does not compile.
//! `proc-macro2` and `syn` know only Rust, and refuse a whole file for one unclosed bracket or quote, so a copy with
//! one syntax error would go unflagged.

/// More literals in a row than this are a table, which says nothing of how a problem was solved.
const TABLE_TOKENS: usize = 32;

/// The words of Rust and CUDA that give code its shape. Any other name may have been changed.
const KEYWORDS: [&str; 20] = [
    "as",
    "break",
    "const",
    "continue",
    "else",
    "fn",
    "for",
    "if",
    "impl",
    "in",
    "let",
    "loop",
    "match",
    "return",
    "struct",
    "unsafe",
    "use",
    "while",
    "__global__",
    "__shared__",
];

#[derive(Debug, Clone, Copy)]
pub struct Token<'a> {
    pub text: &'a str,
    /// What is compared: the same for any name, and for any string.
    pub shape: &'a str,
    /// Counted from 1.
    pub line: usize,
}

pub fn is_word_character(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

impl Token<'_> {
    pub fn is_word(&self) -> bool {
        self.text.starts_with(|c: char| is_word_character(c) && !c.is_ascii_digit())
    }

    pub fn is_string(&self) -> bool {
        self.shape == "\""
    }

    pub fn ends_statement(&self) -> bool {
        matches!(self.text, ";" | "{" | "}")
    }

    /// Formatters add and remove braces and trailing commas.
    pub fn is_compared(&self) -> bool {
        !matches!(self.text, "{" | "}" | ",")
    }

    fn is_literal(&self) -> bool {
        self.text.starts_with(|c: char| c.is_ascii_digit())
            || self.is_string()
            || matches!(self.text, "true" | "false")
    }

    fn is_bracket(&self) -> bool {
        matches!(self.text, "(" | ")" | "[" | "]" | "{" | "}")
    }
}

/// The length of a literal such as `'{'` or `'\"'`, if `text` starts with one.
fn character_length(text: &str) -> Option<usize> {
    let mut characters = text.char_indices().skip(if text.starts_with("'\\") { 3 } else { 2 });
    characters.next().filter(|&(_, c)| c == '\'').map(|(at, _)| at + 1)
}

/// A string ends with its line, so that a quote which opens none hides little.
fn string_length(text: &str) -> usize {
    let mut is_escaped = true;
    let is_end = |c: char| {
        let ends = c == '\n' || c == '"' && !is_escaped;
        is_escaped = c == '\\' && !is_escaped;
        ends
    };
    text.find(is_end).map_or(text.len(), |at| at + 1)
}

pub fn read(mut text: &str) -> Vec<Token<'_>> {
    let mut found: Vec<Token> = Vec::new();
    let mut line = 1;
    while let Some(first) = text.chars().next() {
        let until = |end: &str| text[2..].find(end).map_or(text.len(), |at| 2 + at + end.len());
        let (length, shape) = match first {
            '/' if text.starts_with("//") => (until("\n"), None),
            '/' if text.starts_with("/*") => (until("*/"), None),
            '"' => (string_length(text), Some("\"")),
            '\'' => character_length(text).map_or((1, Some("'")), |length| (length, Some("\""))),
            _ if is_word_character(first) => {
                let word = &text[..text.find(|c| !is_word_character(c)).unwrap_or(text.len())];
                let is_method =
                    found.last().is_some_and(|last| last.text == ".") && text[word.len()..].starts_with('(');
                let is_kept = first.is_ascii_digit() || is_method || KEYWORDS.contains(&word);
                (word.len(), Some(if is_kept { word } else { "name" }))
            }
            _ => (first.len_utf8(), (!first.is_whitespace()).then(|| &text[..first.len_utf8()])),
        };
        let (taken, rest) = text.split_at(length);
        found.extend(shape.map(|shape| Token { text: taken, shape, line }));
        line += taken.bytes().filter(|&byte| byte == b'\n').count();
        text = rest;
    }
    without_tables(&found)
}

/// Of a table, only the brackets that it leaves open or that it closes remain.
fn without_tables<'a>(tokens: &[Token<'a>]) -> Vec<Token<'a>> {
    let is_data = |token: &Token| {
        token.is_literal() || token.is_bracket() || matches!(token.text, "," | "." | "-" | "+")
    };
    let mut kept = Vec::with_capacity(tokens.len());
    for run in tokens.chunk_by(|a, b| is_data(a) && is_data(b)) {
        if run.iter().filter(|token| token.is_literal()).count() <= TABLE_TOKENS {
            kept.extend(run);
            continue;
        }
        let mut open = 0;
        for &token in run.iter().filter(|token| token.is_bracket()) {
            if matches!(token.text, "(" | "[" | "{") {
                open += 1;
                kept.push(token);
            } else if open > 0 {
                open -= 1;
                kept.pop();
            } else {
                kept.push(token);
            }
        }
    }
    kept
}
