//! Text as editors and spreadsheets save it, and counts as people read them.

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};

/// Decodes UTF-8 or UTF-16, with or without a byte-order mark, and otherwise Windows-1252.
/// Every line ending becomes `\n`.
pub fn decode(bytes: &[u8]) -> String {
    let encoding = match (Encoding::for_bom(bytes), bytes) {
        (Some((encoding, _)), _) => encoding,
        (None, [1..=127, 0, 1..=127, 0, ..]) => UTF_16LE,
        (None, [0, 1..=127, 0, 1..=127, ..]) => UTF_16BE,
        (None, _) if str::from_utf8(bytes).is_ok() => UTF_8,
        (None, _) => WINDOWS_1252,
    };
    let text = encoding.decode_with_bom_removal(bytes).0;
    // Control-Z ended a text file on DOS, and some tools still write it.
    text.trim_start_matches('\u{feff}').trim_end_matches('\u{1a}').replace("\r\n", "\n").replace('\r', "\n")
}

/// `count` and `noun`, or `plural` unless the count is 1.
pub fn counted(count: usize, noun: &str, plural: &str) -> String {
    format!("{} {}", grouped(count as u64), if count == 1 { noun } else { plural })
}

/// A whole number with commas between its thousands.
pub fn grouped(number: u64) -> String {
    match number {
        0..1000 => number.to_string(),
        _ => format!("{},{:03}", grouped(number / 1000), number % 1000),
    }
}
