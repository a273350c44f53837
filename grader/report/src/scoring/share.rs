//! Shares of a part's points.

/// The share of a part's points, or `None` to withhold them, and why.
pub(super) type Award = (Option<f64>, String);

/// How far `value` is on the way from `none` to `full`, where each doubling counts alike.
pub(super) fn along(value: f64, none: f64, full: f64) -> f64 {
    if value > none { ((value / none).ln() / (full / none).ln()).min(1.0) } else { 0.0 }
}

/// A share to the tenth of a per cent. What falls short is never shown as the whole.
pub fn percent(share: f64) -> String {
    format!("{}%", (1000.0 * share + 1e-9).floor() / 10.0)
}
