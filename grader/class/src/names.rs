//! What two spellings of one id or one name have in common.

/// Spreadsheets drop leading zeros, and case means nothing in an email address or a user name.
pub fn id_key(id: &str) -> String {
    let id = id.trim();
    Some(id.trim_start_matches('0')).filter(|rest| !rest.is_empty()).unwrap_or(id).to_lowercase()
}

fn words(name: &str) -> Vec<String> {
    name.split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .map(str::to_lowercase)
        .collect()
}

/// The same for `Doe, Jane` and `Jane Doe`.
pub fn name_key(name: &str) -> String {
    let mut words = words(name);
    words.sort();
    words.join(" ")
}

/// The same for `Team A` and `team_a`. Platforms drop or replace all but the letters and digits of a name.
pub fn squashed(name: &str) -> String {
    words(name).concat()
}

/// Whether `written`, from a download, has just the letters of `listed`, in any order.
pub fn is_same_name(written: &str, listed: &str) -> bool {
    let letters = |name| {
        let mut letters: Vec<_> = squashed(name).chars().collect();
        letters.sort_unstable();
        letters
    };
    letters(written) == letters(listed)
}

/// Whether `written` has a word of `listed`, as it has if only a nickname or a middle name differs.
pub fn shares_a_word(written: &str, listed: &str) -> bool {
    let written = squashed(written);
    words(listed).iter().any(|word| word.len() > 1 && written.contains(word))
        || is_same_name(&written, listed)
}
