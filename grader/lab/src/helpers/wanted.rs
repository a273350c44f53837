//! A file that a source asks for, and the paths that lead to it.

/// One file that a source asks for.
#[derive(Debug)]
pub struct Wanted {
    /// Where it may lie in the solution's folder, likeliest first.
    pub paths: Vec<String>,
    /// No line names it. It is the source of the same name as a header, which the header may well do without.
    pub is_optional: bool,
}

/// `path` as it is reached from `folder`, unless that leads out of the solution's folder.
pub(super) fn resolve(folder: &str, path: &str) -> Option<String> {
    let mut parts = Vec::new();
    for part in folder.split('/').chain(path.split('/')) {
        match part {
            "" | "." => {}
            ".." => _ = parts.pop()?,
            _ => parts.push(part),
        }
    }
    (!path.starts_with('/')).then(|| parts.join("/"))
}

pub(super) fn folder_of(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}
