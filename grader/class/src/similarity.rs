//! Finds near-copies by winnowed fingerprints (Schleimer, Wilkerson and Aiken, 2003) of code with its names,
//! comments and layout taken out. Each piece is compared with a bounded number of others, so time grows linearly.
//!
//! The tokeniser is written here because it must read both Rust and CUDA, and work that does not compile.
//! `proc-macro2` and `syn` know only Rust, and refuse a whole file for one unclosed bracket or quote, so a copy with
//! one syntax error would go unflagged.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};

/// A gram is this many tokens in a row, and the hash of one in each `WINDOW` neighbouring grams is kept.
const GRAM_TOKENS: usize = 12;
const WINDOW: usize = 4;
/// With fewer fingerprints than this, about five lines, two people may well have had the same idea.
const MIN_FINGERPRINTS: usize = 24;
const MAX_FINGERPRINTS: usize = 4000;
/// A piece's rarest shared fingerprints each vote for some pieces that hold them. Those with most votes are
/// compared whole.
const RAREST_FINGERPRINTS: usize = 48;
const HOLDERS_PER_FINGERPRINT: usize = 32;
const MAX_COMPARISONS: usize = 8;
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

/// Sorted, each once.
#[derive(Debug, Clone, Default)]
pub struct Fingerprints(Vec<u32>);

fn tokens(mut text: &str) -> Vec<&str> {
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let mut found: Vec<&str> = Vec::new();
    while let Some(first) = text.chars().next() {
        let until =
            |from: usize, end: &str| text[from..].find(end).map_or(text.len(), |at| from + at + end.len());
        let (length, stands_for) = match first {
            '/' if text.starts_with("//") => (until(2, "\n"), None),
            '/' if text.starts_with("/*") => (until(2, "*/"), None),
            // A string ends with its line, so that a quote which opens none hides little.
            '"' => (text[1..].find(['"', '\n']).map_or(text.len(), |at| at + 2), Some("\"")),
            _ if is_word(first) => {
                let word = &text[..text.find(|c| !is_word(c)).unwrap_or(text.len())];
                let is_method = found.last() == Some(&".") && text[word.len()..].starts_with('(');
                let is_kept = first.is_ascii_digit() || is_method || KEYWORDS.contains(&word);
                (word.len(), Some(if is_kept { word } else { "name" }))
            }
            // Formatters add and remove braces and trailing commas.
            _ => (
                first.len_utf8(),
                Some(&text[..first.len_utf8()]).filter(|_| !first.is_whitespace() && !"{},".contains(first)),
            ),
        };
        found.extend(stands_for);
        text = &text[length..];
    }
    found
}

fn gram_hashes(text: &str) -> Vec<u32> {
    let hash = |run: &[&str]| {
        let mut hasher = DefaultHasher::new();
        run.hash(&mut hasher);
        hasher.finish() as u32
    };
    tokens(text).windows(GRAM_TOKENS).map(hash).collect()
}

impl Fingerprints {
    fn sorted(mut prints: Vec<u32>) -> Self {
        prints.sort_unstable();
        prints.dedup();
        Self(prints)
    }

    /// Every gram of the code that all students were given.
    pub fn given<'a>(texts: impl Iterator<Item = &'a str>) -> Self {
        Self::sorted(texts.flat_map(gram_hashes).collect())
    }

    pub fn of<'a>(texts: impl Iterator<Item = &'a str>, given: &Self) -> Self {
        let winnow = |text| {
            gram_hashes(text)
                .windows(WINDOW)
                .filter_map(|window| window.iter().copied().min())
                .collect::<Vec<_>>()
        };
        let mut prints = Self::sorted(texts.flat_map(winnow).filter(|print| !given.has(*print)).collect());
        prints.0.truncate(MAX_FINGERPRINTS);
        prints.0.shrink_to_fit();
        prints
    }

    fn has(&self, print: u32) -> bool {
        self.0.binary_search(&print).is_ok()
    }

    /// How much of the smaller is found in the larger, so that padding hides nothing.
    pub fn overlap(&self, other: &Self) -> f64 {
        match self.0.len().min(other.0.len()) {
            ..MIN_FINGERPRINTS => 0.0,
            smaller => self.0.iter().filter(|&&print| other.has(print)).count() as f64 / smaller as f64,
        }
    }
}

/// For each piece, the other that it overlaps most, and by how much.
pub fn nearest(pieces: &[Fingerprints]) -> Vec<Option<(usize, f64)>> {
    let holdings = pieces
        .iter()
        .zip(0u32..)
        .flat_map(|(piece, number)| piece.0.iter().map(move |&print| (print, number)));
    let mut index: Vec<(u32, u32)> = holdings.collect();
    index.sort_unstable();
    let holders = |&print: &u32| {
        &index
            [index.partition_point(|entry| entry.0 < print)..index.partition_point(|entry| entry.0 <= print)]
    };
    let closest = |(own, piece): (usize, &Fingerprints)| {
        let mut shared: Vec<_> = piece.0.iter().map(holders).filter(|holders| holders.len() > 1).collect();
        shared.sort_by_key(|holders| holders.len());
        let mut votes = BTreeMap::<usize, usize>::new();
        for &(_, other) in shared
            .iter()
            .take(RAREST_FINGERPRINTS)
            .flat_map(|holders| holders.iter().take(HOLDERS_PER_FINGERPRINT))
        {
            *votes.entry(other as usize).or_default() += 1;
        }
        let mut candidates: Vec<_> = votes.into_iter().filter(|&(other, _)| other != own).collect();
        candidates.sort_by_key(|&(_, votes)| std::cmp::Reverse(votes));
        let compared =
            candidates.iter().take(MAX_COMPARISONS).map(|&(other, _)| (other, piece.overlap(&pieces[other])));
        compared.min_by(|a, b| b.1.total_cmp(&a.1))
    };
    pieces.iter().enumerate().map(closest).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const PLAIN: &str = include_str!("../../../labs/sobel/solution/01-plain/cpu.rs");
    const OTHER: &str = include_str!("../../../reference/src/sobel/baseline.rs");

    fn prints(text: &str) -> Fingerprints {
        Fingerprints::of([text].into_iter(), &Fingerprints::default())
    }

    #[test]
    fn new_names_comments_layout_and_padding_hide_no_copy() {
        let disguised =
            PLAIN.replace("row", "zeile").replace("width", "w").replace(";\n", "; /* mine */\n\n") + OTHER;
        assert!(prints(PLAIN).overlap(&prints(&disguised)) > 0.95);
        assert!(prints(PLAIN).overlap(&prints(OTHER)) < 0.6);
    }

    #[test]
    fn a_lone_quote_hides_no_copy() {
        for line in [r#"const QUOTE: char = '"';"#, r#"const QUOTE: &str = "\"";"#] {
            assert!(prints(PLAIN).overlap(&prints(&format!("{line}\n{PLAIN}"))) > 0.95, "{line}");
        }
    }

    #[test]
    fn a_pair_is_found_in_a_crowd_that_shares_much_and_so_is_a_large_ring() {
        let mut rng = parlab_reference::Rng::new(1);
        let mut piece = || Fingerprints::sorted((0..30).chain((0..70).map(|_| rng.bits() as u32)).collect());
        let mut pieces: Vec<_> = (0..500).map(|_| piece()).collect();
        pieces[499] = pieces[250].clone();
        pieces.extend(vec![piece(); 100]);
        let flagged = nearest(&pieces)
            .into_iter()
            .enumerate()
            .filter(|(_, near)| near.is_some_and(|near| near.1 > 0.8));
        assert_eq!(
            flagged.map(|(number, _)| number).collect::<Vec<_>>(),
            [250].into_iter().chain(499..600).collect::<Vec<_>>()
        );
    }

    #[test]
    fn no_text_makes_the_lexer_panic() {
        let pieces = ["/", "*", "\"", "é", "\n", ".", "a", "(", "1", "→"];
        let mut rng = parlab_reference::Rng::new(2);
        for _ in 0..5000 {
            let text: String = (0..rng.below(12)).map(|_| pieces[rng.below(pieces.len())]).collect();
            assert!(tokens(&text).len() <= text.chars().count());
        }
    }
}
