//! What the text of a solution says. It names variables and tells mistakes apart, and never decides a verdict.

pub fn is_word(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || letter == '_'
}

/// `text` with spaces for its comments, its strings and all that is not ASCII. Lines and columns stay as they are.
pub fn without_comments(text: &str) -> String {
    let mut code = String::with_capacity(text.len());
    let mut rest = text;
    while let Some(first) = rest.chars().next() {
        let until = |end: &str| rest[2..].find(end).map_or(rest.len(), |at| at + 2 + end.len());
        let blanked = match first {
            '/' if rest.starts_with("//") => until("\n"),
            '/' if rest.starts_with("/*") => until("*/"),
            '"' => rest[1..].find(['"', '\n']).map_or(rest.len(), |at| at + 2),
            _ if first.is_ascii() => 0,
            _ => first.len_utf8(),
        };
        code.extend(rest[..blanked].bytes().map(|byte| if byte == b'\n' { '\n' } else { ' ' }));
        code.extend((blanked == 0).then_some(first));
        rest = &rest[blanked.max(1)..];
    }
    code
}

/// The offsets at which `word` stands by itself.
pub fn places<'a>(text: &'a str, word: &'a str) -> impl Iterator<Item = usize> + 'a {
    let offsets = text.match_indices(word).map(|(at, _)| at);
    offsets.filter(move |&at| !text[..at].ends_with(is_word) && !text[at + word.len()..].starts_with(is_word))
}

pub fn mentions(text: &str, word: &str) -> bool {
    places(text, word).next().is_some()
}

/// The offset of a line and a column, both from 1, in text that is all ASCII.
pub fn offset(code: &str, line: u32, column: u32) -> usize {
    let before: usize =
        code.split_inclusive('\n').take((line as usize).saturating_sub(1)).map(str::len).sum();
    (before + (column as usize).saturating_sub(1)).min(code.len())
}

pub fn line_of(code: &str, offset: usize) -> u32 {
    code[..offset].matches('\n').count() as u32 + 1
}

/// The operator that changes a variable, if `text` begins with one.
pub fn assignment(text: &str) -> Option<&'static str> {
    let operators = ["++", "--", "+=", "-=", "*=", "/=", "|=", "&=", "^=", "%=", "="];
    operators.into_iter().find(|operator| text.starts_with(operator)).filter(|_| !text.starts_with("=="))
}

/// The variable, with its indices and members, that `text` ends with.
pub fn operand_before(text: &str) -> &str {
    let text = text.trim_end();
    let mut depth = 0;
    let is_outside = |&(at, letter): &(usize, char)| {
        depth += i32::from(letter == ']') - i32::from(letter == '[');
        let is_arrow = text[at..].starts_with("->") || letter == '>' && text[..at].ends_with('-');
        depth < 0 || depth == 0 && !(is_word(letter) || is_arrow || "[.".contains(letter))
    };
    let start = text.char_indices().rev().find(is_outside).map_or(0, |(at, _)| at + 1);
    &text[start - usize::from(text[..start].ends_with('*'))..]
}

/// An OpenMP directive, and the statement that it applies to.
pub struct Construct<'a> {
    pub directive: &'a str,
    pub start: usize,
    pub body: std::ops::Range<usize>,
}

/// In the order in which they begin.
pub fn constructs(code: &str) -> Vec<Construct<'_>> {
    let directive = |start: usize| {
        let is_end = |&(at, _): &(usize, &str)| !code[..start + at].trim_end().ends_with('\\');
        let end = code[start..].match_indices('\n').find(is_end).map_or(code.len(), |(at, _)| start + at);
        let directive = code[start..end].strip_prefix("pragma")?.trim_start().strip_prefix("omp")?;
        Some(Construct { directive, start, body: end..statement_end(code, end) })
    };
    places(code, "pragma").filter_map(directive).collect()
}

fn statement_end(code: &str, start: usize) -> usize {
    let mut depth = 0;
    let is_last = |letter: char| {
        depth += i32::from("({".contains(letter)) - i32::from(")}".contains(letter));
        depth < 0 || depth == 0 && ";}".contains(letter)
    };
    code[start..].find(is_last).map_or(code.len(), |at| start + at + 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn comments_become_spaces_and_keep_every_offset() {
        let text = "a /* é\n*/ b // c\n\"d\" é";
        let code = without_comments(text);
        assert_eq!((code.len(), code.split_whitespace().collect::<Vec<_>>()), (text.len(), vec!["a", "b"]));
        assert_eq!(line_of(&code, offset(&code, 2, 4)), 2);
    }

    #[test]
    fn an_operand_keeps_its_indices_and_members() {
        assert_eq!(operand_before("if (a) v[i + w[2]][0] "), "v[i + w[2]][0]");
        assert_eq!(operand_before("x; body->at.y"), "body->at.y");
        assert_eq!(operand_before("{ *total "), "*total");
        assert_eq!(operand_before("out[k"), "k");
    }

    #[test]
    fn a_construct_covers_its_whole_loop() {
        let code = "#pragma omp for \\\n nowait\nfor (i = 0; i < n; i++) { a(); }\nb();";
        let [construct] = &constructs(code)[..] else { panic!() };
        assert!(mentions(construct.directive, "nowait") && code[construct.body.clone()].ends_with("a(); }"));
    }
}
