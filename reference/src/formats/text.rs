//! Text as editors and spreadsheets save it, and counts as people read them.

use std::borrow::Cow;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::Encoding;

/// The detector is slow on a large table, so it is shown only this much beyond the ASCII at the start.
const SAMPLE_BYTES: usize = 2 << 10;
/// The detector expects the encoding of this country's domain, Windows-1252, unless the text speaks against it.
/// With no expectation, a list with one accented name, such as Hélène, passes for Central European.
const EXPECTED_DOMAIN: &[u8] = b"uk";

/// Decodes a file in the encoding that its byte-order mark names, or else in the one that it looks like.
/// Every line ending becomes `\n`.
pub fn decode(bytes: &[u8]) -> String {
    decode_borrowed(bytes).replace("\r\n", "\n").replace('\r', "\n")
}

/// As [`decode`], but lines may also end in `\r\n`, so that a large file in UTF-8 is not copied.
pub(crate) fn decode_borrowed(bytes: &[u8]) -> Cow<'_, str> {
    let sample = &bytes[..bytes.len().min(Encoding::ascii_valid_up_to(bytes) + SAMPLE_BYTES)];
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(sample, sample.len() == bytes.len());
    let (text, ..) = detector.guess(Some(EXPECTED_DOMAIN), Utf8Detection::Allow).decode(bytes);
    // Control-Z ended a text file on DOS, and some tools still write it.
    let has_lone_return = text.split('\r').skip(1).any(|rest| !rest.starts_with('\n'));
    if !has_lone_return && !text.starts_with('\u{feff}') && !text.ends_with('\u{1a}') {
        return text;
    }
    text.trim_start_matches('\u{feff}')
        .trim_end_matches('\u{1a}')
        .replace("\r\n", "\n")
        .replace('\r', "\n")
        .into()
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

#[cfg(test)]
mod tests {
    use encoding_rs::{GBK, SHIFT_JIS, WINDOWS_1251, WINDOWS_1252};

    use super::*;

    #[test]
    fn one_short_western_name_reads_the_same_in_every_encoding() {
        let names = "Hélène Loïc Anaïs José Zoë Søren Åsa Núñez João Guðrún Þór Weiß Müller Niccolò Inês Çelik \
                     O’Brien Žižek Šimon Œuvray Ó É à µs 5° ½ € “a” a–b Ægir Jääskeläinen Ångström";
        for name in names.split(' ') {
            for text in
                [format!("{name}\n"), format!("id,name\n1,{name}\n2,Jane\n"), format!("f(); // {name}\n")]
            {
                let marked = format!("\u{feff}{}", text.replace('\n', "\r\n"));
                let files = [
                    text.clone().into_bytes(),
                    WINDOWS_1252.encode(&text).0.into_owned(),
                    marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
                    marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
                    marked.into_bytes(),
                ];
                for file in files {
                    assert_eq!(decode(&file), text, "{file:?}");
                }
            }
        }
    }

    #[test]
    fn a_list_in_another_script_is_not_taken_for_a_western_one() {
        for (encoding, text) in [
            (WINDOWS_1251, "id,name\n1,Александр Иванов\n2,Екатерина Смирнова\n3,Дмитрий Кузнецов\n"),
            (SHIFT_JIS, "id,name\n1,山田 さくら\n2,鈴木 ひろし\n3,佐藤 ゆうき\n"),
            (GBK, "id,name\n1,王小明\n2,张伟\n3,李秀英\n4,刘建国\n"),
        ] {
            assert_eq!(decode(&encoding.encode(text).0), text, "{}", encoding.name());
        }
    }

    #[test]
    fn a_sample_may_start_late_and_end_inside_a_character() {
        let text = format!("{}é{}", "x".repeat(2 * SAMPLE_BYTES), "−".repeat(SAMPLE_BYTES));
        assert_eq!(decode(text.as_bytes()), text);
    }
}
