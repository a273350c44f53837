//! Finds near-copies in code with its names, comments and layout taken out. Each piece is compared with a bounded
//! number of others, so time grows linearly.
//!
//! There are two measures. Winnowed grams (Schleimer, Wilkerson and Aiken, 2003) see through small edits, and whole
//! statements see through lines that were put between a copy's own. Each is taken of all the code, and of the code
//! that can be reached, which tells when both pieces are padded.

mod live;
#[cfg(test)]
mod tests;
mod tokens;

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::RangeInclusive;

use tokens::Token;

/// A gram is this many tokens in a row, and the hash of one in each `WINDOW` neighbouring grams is kept.
const GRAM_TOKENS: usize = 12;
const WINDOW: usize = 4;
/// A print's weight is in half tokens. Winnowing keeps two grams in five.
const GRAM_WEIGHT: u8 = 5;
/// With less weight than this, about five lines, two people may well have had the same idea.
const MIN_WEIGHT: u64 = 24 * GRAM_WEIGHT as u64;
/// Without any padding the measures disagree by about this much, and the highest of several would flag more by chance.
const MEASURES_DIFFER_BY: f64 = 0.1;
/// The prints of a set that others can find it by. It is still compared whole, and finds others by all of its prints.
const INDEXED_PRINTS: usize = 2000;
/// A set's rarest shared prints each vote for some pieces that hold them. Those with most votes are compared whole.
const RAREST_PRINTS: usize = 48;
const HOLDERS_PER_PRINT: usize = 32;
const MAX_COMPARISONS: usize = 6;

/// A hash, whose lowest byte is its weight.
type Print = u64;

fn print(tokens: &[Token], weight: u8) -> Print {
    let mut hasher = DefaultHasher::new();
    tokens.len().hash(&mut hasher);
    tokens.iter().for_each(|token| token.shape.hash(&mut hasher));
    // The low half decides which grams are kept. Another order would shift the shares in every rescored class.
    hasher.finish().rotate_left(32) & !0xff | u64::from(weight)
}

fn compared<'a>(tokens: &[Token<'a>]) -> Vec<Token<'a>> {
    tokens.iter().copied().filter(Token::is_compared).collect()
}

fn grams(tokens: &[Token]) -> Vec<Print> {
    compared(tokens).windows(GRAM_TOKENS).map(|gram| print(gram, GRAM_WEIGHT)).collect()
}

fn winnowed(tokens: &[Token]) -> Vec<Print> {
    grams(tokens).windows(WINDOW).filter_map(|window| window.iter().copied().min()).collect()
}

fn statements<'a>(tokens: &[Token<'a>]) -> impl Iterator<Item = Vec<Token<'a>>> {
    tokens.split_inclusive(Token::ends_statement).map(compared).filter(|statement| !statement.is_empty())
}

fn statement_print(statement: &[Token]) -> Print {
    print(statement, u8::try_from(2 * statement.len()).unwrap_or(u8::MAX))
}

fn statement_prints(tokens: &[Token]) -> Vec<Print> {
    statements(tokens).map(|statement| statement_print(&statement)).collect()
}

#[derive(Debug, Clone, Default, PartialEq)]
struct PrintSet {
    /// Sorted, each once.
    prints: Vec<Print>,
    weight: u64,
}

impl FromIterator<Print> for PrintSet {
    fn from_iter<I: IntoIterator<Item = Print>>(prints: I) -> Self {
        let mut prints = Vec::from_iter(prints);
        prints.sort_unstable();
        prints.dedup();
        prints.shrink_to_fit();
        Self { weight: prints.iter().map(|print| print & 0xff).sum(), prints }
    }
}

impl PrintSet {
    fn has(&self, print: Print) -> bool {
        self.prints.binary_search(&print).is_ok()
    }

    /// The weight of what both hold. It takes time for the smaller alone.
    fn shared(&self, other: &Self) -> f64 {
        let (small, large) =
            if self.prints.len() < other.prints.len() { (self, other) } else { (other, self) };
        small.prints.iter().filter(|&&print| large.has(print)).map(|print| print & 0xff).sum::<u64>() as f64
    }

    fn overlap(&self, other: &Self) -> f64 {
        match self.weight.min(other.weight) {
            ..MIN_WEIGHT => 0.0,
            smaller => self.shared(other) / smaller as f64,
        }
    }
}

#[derive(Debug, Clone, Default)]
pub struct Fingerprints {
    /// For each measure, of all the code, and then of the live code if that differs.
    measures: [Vec<PrintSet>; 2],
    /// Of the given code, the names that it defines. A solution is entered by these.
    entries: BTreeSet<String>,
}

impl Fingerprints {
    /// Every gram and statement of the code that all students were given.
    pub fn given<'a>(texts: impl Iterator<Item = &'a str>) -> Self {
        let files: Vec<_> = texts.map(tokens::read).collect();
        let entries = files.iter().flat_map(|tokens| live::top_names(tokens)).map(str::to_owned).collect();
        let live = live::code(&files, &entries);
        let all = |measure: fn(&[Token]) -> Vec<Print>| {
            [&files, &live].map(|files| files.iter().flat_map(|tokens| measure(tokens)).collect()).into()
        };
        Self { measures: [all(grams), all(statement_prints)], entries }
    }

    pub fn of<'a>(texts: impl Iterator<Item = &'a str>, given: &Self) -> Self {
        let files: Vec<_> = texts.map(tokens::read).collect();
        let live = live::code(&files, &given.entries);
        let has_dead_code = !files.iter().map(Vec::len).eq(live.iter().map(Vec::len));
        let sets = |measure: fn(&[Token]) -> Vec<Print>, given: &[PrintSet]| {
            let set = |(view, files): (usize, &Vec<Vec<Token>>)| {
                let is_own = |&print: &Print| !given.iter().take(view + 1).any(|given| given.has(print));
                files.iter().flat_map(|tokens| measure(tokens)).filter(is_own).collect()
            };
            [&files].into_iter().chain(has_dead_code.then_some(&live)).enumerate().map(set).collect()
        };
        let [given_grams, given_statements] = &given.measures;
        Self {
            measures: [sets(winnowed, given_grams), sets(statement_prints, given_statements)],
            entries: BTreeSet::new(),
        }
    }

    fn sets(&self) -> impl Iterator<Item = &PrintSet> {
        self.measures.iter().flatten()
    }

    fn has(&self, print: Print) -> bool {
        self.sets().any(|set| set.has(print))
    }

    /// How much of the smaller is found in the larger: by the grams of all the code, unless padding has hidden more.
    pub fn overlap(&self, other: &Self) -> f64 {
        let measures = self.measures.iter().zip(&other.measures);
        let pairs = measures
            .flat_map(|(own, others)| own.iter().flat_map(move |a| others.iter().map(move |b| (a, b))));
        let mut shares = pairs.map(|(a, b)| a.overlap(b));
        let plain = shares.next().unwrap_or_default();
        shares.filter(|share| share - plain > MEASURES_DIFFER_BY).fold(plain, f64::max)
    }

    /// How much of this, however short it is, lies in `known`, which [`Self::given`] has made.
    pub fn share_in(&self, known: &Self) -> f64 {
        let measures = self.measures.iter().zip(&known.measures);
        let wholes = measures.filter_map(|(own, known)| own.first().zip(known.first()));
        let shares = wholes
            .filter(|(own, _)| own.weight > 0)
            .map(|(own, known)| own.shared(known) / own.weight as f64);
        shares.fold(0.0, f64::max)
    }
}

/// For each piece, the other that it overlaps most, and by how much.
pub fn nearest(pieces: &[Fingerprints]) -> Vec<Option<(usize, f64)>> {
    let holdings = pieces.iter().enumerate().flat_map(|(number, piece)| {
        piece.sets().flat_map(|set| set.prints.iter().take(INDEXED_PRINTS)).map(move |&print| (print, number))
    });
    let mut index: Vec<(Print, usize)> = holdings.collect();
    index.sort_unstable();
    index.dedup();
    let holders = |&print: &Print| {
        &index
            [index.partition_point(|entry| entry.0 < print)..index.partition_point(|entry| entry.0 <= print)]
    };
    let candidates = |own: usize, set: &PrintSet| {
        let is_shared = |holders: &&[(Print, usize)]| holders.iter().any(|&(_, other)| other != own);
        let mut shared: Vec<_> = set.prints.iter().map(holders).filter(is_shared).collect();
        shared.sort_by_key(|holders| holders.len());
        // Padding that is shared with others must not take every vote.
        let voters = RAREST_PRINTS + set.prints.len() / 8;
        let mut votes = BTreeMap::<usize, usize>::new();
        for &(_, other) in
            shared.iter().take(voters).flat_map(|holders| holders.iter().take(HOLDERS_PER_PRINT))
        {
            *votes.entry(other).or_default() += 1;
        }
        let mut ranked: Vec<_> = votes.into_iter().filter(|&(other, _)| other != own).collect();
        ranked.sort_by_key(|&(_, votes)| std::cmp::Reverse(votes));
        ranked.into_iter().take(MAX_COMPARISONS).map(|(other, _)| other)
    };
    let mut best = vec![None::<(usize, f64)>; pieces.len()];
    for (own, piece) in pieces.iter().enumerate() {
        for other in piece.sets().flat_map(|set| candidates(own, set)).collect::<BTreeSet<_>>() {
            let share = piece.overlap(&pieces[other]);
            // Padding can lead a piece to the wrong candidates, but not keep its source from finding it.
            for (one, partner) in [(own, other), (other, own)] {
                if best[one].is_none_or(|(_, known)| share > known) {
                    best[one] = Some((partner, share));
                }
            }
        }
    }
    best
}

/// The lines of `first` that match something in `second`, and then those of `second` that match something in `first`.
/// Lines count from 1, and the ranges are in order and apart. What is in `stub` is no match.
pub fn matching_lines(first: &str, second: &str, stub: &str) -> [Vec<RangeInclusive<usize>>; 2] {
    let given = Fingerprints::given([stub].into_iter());
    [(first, second), (second, first)].map(|(text, other)| {
        let other = Fingerprints::given([other].into_iter());
        let tokens = tokens::read(text);
        let grams = grams(&tokens);
        let mut is_covered = vec![false; tokens.len()];
        for (at, _) in grams.iter().enumerate().filter(|&(_, &gram)| other.has(gram) && !given.has(gram)) {
            is_covered[at..at + GRAM_TOKENS].fill(true);
        }
        let mut is_covered = is_covered.into_iter();
        let mut ranges: Vec<RangeInclusive<usize>> = Vec::new();
        let mut follows_match = false;
        for statement in statements(&tokens) {
            let print = statement_print(&statement);
            let covered = is_covered.by_ref().take(statement.len()).filter(|&is_covered| is_covered).count();
            // Anyone writes `a += b;`, so by itself a short statement is no match.
            let is_same = statement.len() >= GRAM_TOKENS / 2 && other.has(print);
            let matches = (is_same || 4 * covered >= 3 * statement.len()) && !given.has(print);
            let (start, end) = (statement[0].line, statement[statement.len() - 1].line);
            match ranges.last_mut() {
                _ if !matches => {}
                Some(last) if follows_match || start <= last.end() + 1 => *last = *last.start()..=end,
                _ => ranges.push(start..=end),
            }
            follows_match = matches;
        }
        ranges
    })
}
