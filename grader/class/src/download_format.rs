//! Tells from the names in a download which platform made it, and whose each entry is.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum DownloadFormat {
    Moodle,
    Blackboard,
    Gradescope,
    Canvas,
    /// A folder, or an archive, for each student.
    Folders,
}

/// What the name of an entry at the top of a download says.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct EntryName<'a> {
    /// On Blackboard, still with the assignment's name before it.
    pub id: &'a str,
    pub name: &'a str,
    pub late: bool,
    /// Blackboard's time of the attempt.
    pub attempt: Option<&'a str>,
    /// The student's own name for the file; `None` for a folder or a receipt.
    pub file: Option<&'a str>,
}

const ARCHIVE_ENDINGS: [&str; 7] = [".tar.gz", ".tar.xz", ".zip", ".tgz", ".tar", ".7z", ".rar"];
const ATTEMPT_LENGTH: usize = "2026-01-31-23-59-59".len();

impl DownloadFormat {
    /// The platform whose pattern fits most of `names`, if one fits at least half of them.
    pub fn recognise(names: &[(&str, bool)]) -> Self {
        let fits = |platform: Self| {
            names.iter().filter(|&&(name, is_folder)| platform.parse_name(name, is_folder).is_some()).count()
        };
        // Of equals the last wins, so the loosest pattern goes first.
        let counts =
            [Self::Canvas, Self::Gradescope, Self::Blackboard, Self::Moodle].map(|one| (fits(one), one));
        match counts.into_iter().max_by_key(|&(count, _)| count) {
            Some((count, platform)) if count > 0 && count >= fits(Self::Folders).min(names.len() / 2) => {
                platform
            }
            _ => Self::Folders,
        }
    }

    pub fn parse_name(self, name: &str, is_folder: bool) -> Option<EntryName<'_>> {
        match self {
            Self::Canvas => canvas(name),
            Self::Moodle => moodle(name),
            Self::Blackboard => blackboard(name),
            Self::Gradescope => name
                .strip_prefix("submission_")
                .filter(|number| is_folder && is_number(number))
                .map(|id| EntryName { id, ..EntryName::default() }),
            Self::Folders if is_folder => Some(EntryName { id: name, name, ..EntryName::default() }),
            Self::Folders => {
                let ending =
                    ARCHIVE_ENDINGS.iter().find(|ending| name.to_ascii_lowercase().ends_with(*ending))?;
                let id = &name[..name.len() - ending.len()];
                Some(EntryName { id, name: id, file: Some(name), ..EntryName::default() })
            }
        }
    }

    pub fn description(self) -> &'static str {
        match self {
            Self::Canvas => "a Canvas download",
            Self::Moodle => "a Moodle download",
            Self::Blackboard => "a Blackboard download",
            Self::Gradescope => "a Gradescope export",
            Self::Folders => "a folder for each student",
        }
    }
}

fn is_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// `<name>[_LATE]_<user>_<attachment>_<file>`, `[LATE_]anon_<id>_<attachment>_<file>` or `<name>_<user>_text.html`.
fn canvas(entry: &str) -> Option<EntryName<'_>> {
    let is_id = |text: &str| is_number(text) && !text.starts_with('0');
    let at = |(underscore, _): (usize, &str)| {
        let name = &entry[..underscore];
        let (id, rest) = entry[underscore + 1..].split_once('_')?;
        let is_anonymous = name == "anon" || name == "LATE_anon";
        let file = match rest.split_once('_') {
            Some((attachment, file)) if is_id(attachment) && !file.is_empty() => file,
            None if rest == "text.html" || rest == "link.html" => rest,
            _ => return None,
        };
        let on_time =
            name.strip_suffix("_LATE").or(name.strip_suffix("_late")).or(name.strip_prefix("LATE_"));
        let parsed = EntryName {
            id,
            name: on_time.unwrap_or(name),
            late: on_time.is_some(),
            file: Some(file),
            attempt: None,
        };
        (is_id(id) || (is_anonymous && !id.is_empty())).then_some(parsed)
    };
    let parsed = entry.match_indices('_').find_map(at)?;
    // A name may end in a number. The mark of lateness always stands just before the user's id.
    let marked = entry.find("_LATE_").and_then(|start| at((start + "_LATE".len(), "_")));
    Some(marked.unwrap_or(parsed))
}

/// `<name>_<participant>_assignsubmission_<plugin>[_[<file>]]`.
fn moodle(entry: &str) -> Option<EntryName<'_>> {
    let (who, rest) = entry.split_once("_assignsubmission_")?;
    let (name, id) = who.rsplit_once('_').filter(|(_, id)| is_number(id))?;
    Some(EntryName {
        id,
        name,
        file: rest.split_once('_').map(|(_, file)| file).filter(|file| !file.is_empty()),
        ..EntryName::default()
    })
}

/// `<assignment>_<user>_attempt_<time>_<file>`, or the receipt `<assignment>_<user>_attempt_<time>.txt`.
fn blackboard(entry: &str) -> Option<EntryName<'_>> {
    entry.match_indices("_attempt_").find_map(|(start, marker)| {
        let (attempt, rest) = entry[start + marker.len()..].split_at_checked(ATTEMPT_LENGTH)?;
        let file = if rest == ".txt" { None } else { Some(rest.strip_prefix('_')?) };
        let parsed = EntryName { id: &entry[..start], attempt: Some(attempt), file, ..EntryName::default() };
        (attempt.split('-').filter(|part| is_number(part)).count() == 6).then_some(parsed)
    })
}

/// The name and user name on a Blackboard receipt, whose first line ends `: Full Name (user)` in any language.
pub fn parse_receipt(text: &str) -> Option<(&str, &str)> {
    let (name, user) = text.lines().next()?.split_once(':')?.1.trim().strip_suffix(')')?.rsplit_once('(')?;
    Some((name.trim(), user))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn canvas_names_give_the_user_the_file_and_lateness() {
        for (entry, expected) in [
            ("doejane_LATE_12_34_cpu-2.rs", ("doejane", "12", true, "cpu-2.rs")),
            ("de_la_cruzjosé_7_88_2_cpu.rs", ("de_la_cruzjosé", "7", false, "2_cpu.rs")),
            ("team_3_LATE_12_34_cpu.rs", ("team_3", "12", true, "cpu.rs")),
            ("student_01_12_34_cpu.rs", ("student_01", "12", false, "cpu.rs")),
            ("doejane_12_34_cpu_LATE_fix.rs", ("doejane", "12", false, "cpu_LATE_fix.rs")),
            ("LATE_anon_x7Qp2_34_work.tar-1.gz", ("anon", "x7Qp2", true, "work.tar-1.gz")),
            ("doejane_12_text.html", ("doejane", "12", false, "text.html")),
        ] {
            let parsed = canvas(entry).unwrap();
            assert_eq!((parsed.name, parsed.id, parsed.late, parsed.file.unwrap()), expected);
        }
        assert_eq!(canvas("notes_2026.txt"), None);
    }

    #[test]
    fn no_name_makes_a_parser_panic() {
        let pieces =
            ["_", "12", "é", "LATE", "_attempt_", "2026-01-31-23-59-5", "_assignsubmission_", ".zip", "İ"];
        let mut rng = parlab_reference::Rng::new(1);
        for _ in 0..20_000 {
            let name: String = (0..rng.below(9)).map(|_| pieces[rng.below(pieces.len())]).collect();
            let parsed = DownloadFormat::recognise(&[(&name, false)]).parse_name(&name, false);
            assert!(parsed.is_none_or(
                |parsed| name.contains(parsed.id) && parsed.file.is_none_or(|file| name.ends_with(file))
            ));
        }
    }
}
