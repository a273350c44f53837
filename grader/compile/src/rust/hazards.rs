//! Reads from a solution's words what, beside the compiler, could make two builds of it behave differently.

use crate::unit::Hazards;

/// Without one of these, safe Rust gives threads nothing that both can change, and no order to depend on.
const SHARING: [&str; 12] = [
    "Atomic",
    "Mutex",
    "RwLock",
    "mpsc",
    "Once",
    "par_bridge",
    "find_any",
    "find_map_any",
    "position_any",
    "take_any",
    "skip_any",
    "current_thread_index",
];
/// With these, the order in which messages arrive can decide the answer, whatever the threads.
const MESSAGE_ORDER: [&str; 8] = [
    "any_process",
    "AnyProcess",
    "immediate_probe",
    "immediate_matched_probe",
    "wait_any",
    "wait_some",
    "test_any",
    "test_some",
];

pub fn find(files: &[(&str, &str)]) -> Hazards {
    let words: Vec<&str> = files.iter().flat_map(|(_, text)| words(text)).collect();
    let has_any =
        |starts: &[&str]| words.iter().any(|word| starts.iter().any(|start| word.starts_with(start)));
    Hazards {
        has_unsafe: words.contains(&"unsafe"),
        shares_state: has_any(&SHARING),
        races_messages: has_any(&MESSAGE_ORDER),
        asks_for_target: words.contains(&"target_feature"),
        uses_fences: false,
    }
}

/// The keywords and names in `source`, without those in comments and literals.
fn words(mut source: &str) -> Vec<&str> {
    let is_letter = |letter: char| letter.is_alphanumeric() || letter == '_';
    let mut words = Vec::new();
    while let Some(first) = source.chars().next() {
        let rest = &source[first.len_utf8()..];
        source = match first {
            '/' if rest.starts_with('/') => after(rest, "\n"),
            '/' if rest.starts_with('*') => after_comment(&rest[1..]),
            '"' => after_literal(rest, '"'),
            // Otherwise it begins a lifetime.
            '\'' if rest.starts_with('\\') || rest.chars().nth(1) == Some('\'') => after_literal(rest, '\''),
            _ if is_letter(first) => {
                let (word, rest) =
                    source.split_at(source.find(|next| !is_letter(next)).unwrap_or(source.len()));
                words.push(word);
                let quoted = rest.trim_start_matches('#');
                match quoted.strip_prefix('"').filter(|_| ["r", "br", "cr"].contains(&word)) {
                    Some(raw) => after(raw, &format!("\"{}", &rest[..rest.len() - quoted.len()])),
                    None => rest,
                }
            }
            _ => rest,
        };
    }
    words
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_keyword_itself_is_unsafe_code() {
        let has_unsafe = |source| find(&[("cpu.rs", source)]).has_unsafe;
        for safe in [
            "// No unsafe here.\nfn f() {}",
            "/* a /* nested */ unsafe */ #![forbid(unsafe_code)]",
            r#"let s = "é \" unsafe";"#,
            r###"let s = r##"a "# unsafe"##;"###,
            "/* unsafe",
        ] {
            assert!(!has_unsafe(safe), "{safe}");
        }
        for not_safe in [
            "let q = '\"'; unsafe {}",
            r#"let q = ['\'', '\\']; let s = "\\"; unsafe {}"#,
            "fn f<'a>(x: &'a u8) { unsafe {} }",
            r#"let s = r"\"; /**/ let url = "//"; unsafe {}"#,
            "let r#type = 1 / 2; #[unsafe(no_mangle)]",
        ] {
            assert!(has_unsafe(not_safe), "{not_safe}");
        }
    }
}
