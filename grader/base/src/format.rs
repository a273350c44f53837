//! Numbers and names as people read them.

use std::path::Path;

pub use parlab_reference::formats::text::{counted, grouped};

/// Three significant digits, with commas from a thousand up: `0.712`, `12.5`, `3,200`.
pub fn figure(value: f64) -> String {
    match value.abs() {
        0.0 => "0".to_owned(),
        size if !(1e-3..1e12).contains(&size) => format!("{value:.1e}"),
        size if size >= 99.95 => {
            format!("{}{}", if value < 0.0 { "-" } else { "" }, grouped(size.round() as u64))
        }
        size => format!("{value:.*}", (2 - (size * 1.0005).log10().floor() as i32) as usize),
    }
}

/// A number without trailing zeros: `30`, `12.5`.
pub fn trimmed(value: f64) -> String {
    let text = figure(value);
    if text.contains('.') && !text.contains('e') {
        text.trim_end_matches('0').trim_end_matches('.').to_owned()
    } else {
        text
    }
}

/// Points, to the hundredth that they are kept to: `30`, `149.75`.
pub fn points(points: f64) -> String {
    hundredths(points).to_string()
}

/// A time in the unit that suits it: `216 us`, `1.20 s`.
pub fn duration(seconds: f64) -> String {
    match seconds {
        ..1e-3 => format!("{} us", figure(seconds * 1e6)),
        ..1.0 => format!("{} ms", figure(seconds * 1e3)),
        _ => format!("{} s", figure(seconds)),
    }
}

/// Joins with commas and a last "and".
pub fn listed(items: &[impl AsRef<str>]) -> String {
    match items {
        [] => String::new(),
        [only] => only.as_ref().to_owned(),
        [others @ .., last] => {
            format!(
                "{} and {}",
                others.iter().map(AsRef::as_ref).collect::<Vec<_>>().join(", "),
                last.as_ref()
            )
        }
    }
}

/// "did you mean `x`?" if one of `known` is close to `word`, and otherwise the choices.
pub fn suggestion(word: &str, known: &[impl AsRef<str>]) -> String {
    match parlab_reference::closest(word, known.iter().map(AsRef::as_ref)) {
        Some(meant) => format!("did you mean `{meant}`?"),
        None => format!("the choices are {}", listed(known)),
    }
}

/// Starts with a capital and ends with a stop.
pub fn sentence(text: &str) -> String {
    let mut letters = text.chars();
    let starts_with_a_name = text.split(' ').next().is_some_and(|word| word.contains(['.', '/', '_']));
    let first: String = letters.next().into_iter().flat_map(char::to_uppercase).collect();
    let body = if starts_with_a_name { text.to_owned() } else { first + letters.as_str() };
    if body.ends_with(['.', '?', '!']) { body } else { body + "." }
}

/// `word` as one word of a shell command.
pub fn shell_word(word: impl AsRef<Path>) -> String {
    let word = word.as_ref().to_string_lossy();
    // Only a NUL could be refused.
    shlex::Quoter::new().allow_nul(true).quote(&word).unwrap_or_default().into_owned()
}

/// Shows control characters as escapes, so that a user's text cannot move the cursor or reorder a line.
pub fn printable(text: &str) -> String {
    let reorders = |c: char| matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let show = |c: char| match c {
        '\n' | '\t' => c.to_string(),
        _ if c.is_control() || reorders(c) => c.escape_unicode().to_string(),
        _ => c.to_string(),
    };
    text.chars().map(show).collect()
}

/// Points are kept to the hundredth.
pub fn hundredths(points: f64) -> f64 {
    (points * 100.0).round() / 100.0
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn figures_keep_three_digits() {
        let shown = [0.7123, 9.999, 12.54, 99.99, 3200.4, -1500.0, 2.5e-7].map(figure);
        assert_eq!(shown, ["0.712", "10.0", "12.5", "100", "3,200", "-1,500", "2.5e-7"]);
    }

    #[test]
    fn users_text_stays_text() {
        assert_eq!(shell_word("labs/my-lab.rs"), "labs/my-lab.rs");
        assert_eq!(shell_word("it's $HOME"), r#""it's "'$HOME'"#);
        assert_eq!(printable("a\x1b[2J\n"), "a\\u{1b}[2J\n");
    }
}
