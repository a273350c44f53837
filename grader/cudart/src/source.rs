//! What the text of a call says about it. It names buffers and tells mistakes apart, and never changes what a call does.

use crate::places::{Place, Places};

/// The most lines that a statement is taken to have.
const STATEMENT_LINES: usize = 8;

/// A statement, and the file that it stands in, both without spaces.
pub(crate) struct Statement {
    text: String,
    file: String,
    /// Whether the statement before it has ended.
    starts_afresh: bool,
}

fn is_word(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_'
}

impl Statement {
    pub fn at(places: &Places, place: &Place) -> Option<Self> {
        Some(Self::in_text(&places.text(&place.file)?, place.line))
    }

    fn in_text(source: &str, line: u32) -> Self {
        // A space between two words stays, so that they stay two.
        let compact = |line: &str| {
            let words = line.split("//").next().unwrap_or_default().split_whitespace();
            words.fold(String::new(), |text, word| {
                let gap = if text.ends_with(is_word) && word.starts_with(is_word) { " " } else { "" };
                text + gap + word
            })
        };
        let lines: Vec<_> = source.lines().map(compact).collect();
        let (before, rest) = lines.split_at((line as usize).saturating_sub(1).min(lines.len()));
        let length = rest.iter().position(|line| line.contains(';')).map_or(rest.len(), |last| last + 1);
        let previous = before.iter().rfind(|line| !line.is_empty() && !line.starts_with('#'));
        Self {
            text: rest[..length.min(STATEMENT_LINES)].concat(),
            starts_afresh: previous.is_none_or(|line| line.ends_with([';', '{', '}', ')', '/'])),
            file: lines.join("\n"),
        }
    }

    /// Argument number `index`, from 0, of its only call of `function`.
    pub fn argument(&self, function: &str, index: usize) -> Option<&str> {
        let call = format!("{function}(");
        let (_, arguments) = self.text.split_once(&call).filter(|(_, rest)| !rest.contains(&call))?;
        let mut depth = 0;
        let ends_one = |letter| {
            depth += i32::from("([{".contains(letter)) - i32::from(")]}".contains(letter));
            depth < 0 || depth == 0 && letter == ','
        };
        arguments.split(ends_one).nth(index).filter(|argument| !argument.is_empty())
    }

    /// The variable that a call of `function` puts its allocation into: `d_a` for `(void**)&d_a`.
    pub fn allocated_variable(&self, function: &str) -> Option<&str> {
        let (_, name) = self.argument(function, 0)?.rsplit_once('&')?;
        Some(name.trim_matches(['(', ')'])).filter(|name| name.starts_with(is_word))
    }

    /// Whether the result of `function` is dropped.
    pub fn drops_result_of(&self, function: &str) -> bool {
        self.starts_afresh && self.text.strip_prefix(function).is_some_and(|rest| rest.starts_with('('))
    }

    pub fn mentions(&self, name: &str) -> bool {
        around(&self.text, name).next().is_some()
    }

    /// Whether the file multiplies `size` by a `sizeof` somewhere, as it would a count.
    pub fn is_count(&self, size: &str) -> bool {
        let ends_in_sizeof = |text: &str| {
            text.strip_suffix(")*")
                .and_then(|text| text.rsplit_once('('))
                .is_some_and(|(text, _)| text.ends_with("sizeof"))
        };
        let is_multiplied = |(before, after): (&str, &str)| {
            after.trim_start_matches(')').starts_with("*sizeof") || ends_in_sizeof(before)
        };
        // A literal that is the size of one value is meant as that.
        !self.is_in_bytes(size)
            && !["1", "2", "4", "8"].contains(&size)
            && around(&self.file, size).any(is_multiplied)
    }

    /// Whether `size` has a `sizeof`, or is set to something that has.
    pub fn is_in_bytes(&self, size: &str) -> bool {
        let is_set_so = |(_, after): (&str, &str)| {
            after.starts_with(['=', ' ', '('])
                && after.split([';', ',', '\n']).next().is_some_and(|value| value.contains("sizeof"))
        };
        size.contains("sizeof") || around(&self.file, size).any(is_set_so)
    }
}

/// What stands before and after each place where `words` stands by itself.
fn around<'a>(text: &'a str, words: &'a str) -> impl Iterator<Item = (&'a str, &'a str)> {
    let parts = text.match_indices(words).map(|(at, _)| (&text[..at], &text[at + words.len()..]));
    parts.filter(|(before, after)| !before.ends_with(is_word) && !after.starts_with(is_word))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    const SOURCE: &str = "size_t bytes = sizeof(float) * w * h, n = 5;
        CHECK(cudaMalloc((void **) &(m.cells),
                         max(1, n) * sizeof(int)));  // cudaMalloc(&other, 1)
        cudaMemcpy(a, b, w * h, kind);
        status =
            cudaFree(a);";

    #[test]
    fn arguments_are_found_across_lines_and_brackets() {
        let statement = Statement::in_text(SOURCE, 2);
        assert_eq!(statement.allocated_variable("cudaMalloc"), Some("m.cells"));
        assert_eq!(statement.argument("cudaMalloc", 1), Some("max(1,n)*sizeof(int)"));
        assert_eq!(statement.argument("cudaFree", 0), None);
    }

    #[test]
    fn a_count_is_what_the_file_multiplies_by_a_sizeof() {
        let statement = Statement::in_text(SOURCE, 4);
        assert_eq!(
            ["w*h", "n", "bytes", "kind"].map(|size| statement.is_count(size)),
            [true, true, false, false]
        );
        assert_eq!(["bytes", "n"].map(|size| statement.is_in_bytes(size)), [true, false]);
    }

    #[test]
    fn a_result_is_dropped_only_by_a_statement_that_is_the_call() {
        let drops = |line, function| Statement::in_text(SOURCE, line).drops_result_of(function);
        assert_eq!(
            [drops(2, "cudaMalloc"), drops(4, "cudaMemcpy"), drops(6, "cudaFree")],
            [false, true, false]
        );
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn an_argument_is_always_a_part_of_its_statement(text in "[f(),;&é \n*]{0,40}", line in 0..5u32) {
            let statement = Statement::in_text(&text, line);
            for part in statement.argument("f", 1).into_iter().chain(statement.allocated_variable("f")) {
                prop_assert!(statement.text.contains(part) && !statement.is_count(part));
            }
        }
    }
}
