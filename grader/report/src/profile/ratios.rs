//! Quotients of counters, as people read them.

pub const SECTOR_BYTES: u64 = 32;

pub fn percent(share: f64) -> String {
    format!("{:.0}%", share * 100.0)
}

/// A quotient of counts, which is 0 where there is nothing to divide by.
pub fn ratio(part: u64, whole: u64) -> f64 {
    if whole == 0 { 0.0 } else { part as f64 / whole as f64 }
}

/// An average with one decimal, unless that is 0.
pub fn average(sum: u64, count: u64) -> String {
    let text = format!("{:.1}", ratio(sum, count));
    text.strip_suffix(".0").unwrap_or(&text).to_owned()
}
