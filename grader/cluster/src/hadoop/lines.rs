//! Reads the file in which the job's Java driver says how it ended. Each line is a kind, a tab and a value.

pub(super) fn values<'a>(text: &'a str, kind: &'a str) -> impl Iterator<Item = &'a str> {
    text.lines().filter_map(move |line| line.strip_prefix(kind)?.strip_prefix('\t'))
}
