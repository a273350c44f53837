//! Tells from the names in a download which platform made it, and whose each entry is.

use crate::download_format::DownloadFormat;

/// What the name of an entry at the top of a download says.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct EntryName<'a> {
    /// On Blackboard, still with the assignment's name before it.
    pub id: &'a str,
    pub name: &'a str,
    pub anonymous: bool,
    pub late: bool,
    /// Blackboard's time of the attempt.
    pub attempt: Option<&'a str>,
    /// Canvas's number for the file, or Gradescope's for the submission.
    pub serial: Option<u64>,
    /// The student's own name for the file; `None` for a folder or a receipt.
    pub file: Option<&'a str>,
}

const ARCHIVE_ENDINGS: [&str; 12] = [
    ".tar.gz", ".tar.xz", ".tar.bz2", ".tar.zst", ".zip", ".tgz", ".txz", ".tbz2", ".tbz", ".tar", ".7z",
    ".rar",
];
const ATTEMPT_PATTERN: &str = "0000-00-00-00-00-00";
const ANONYMOUS_ID_LENGTH: usize = 5;

/// The platform whose pattern fits most of `names`, if one fits at least half of them.
pub fn recognise(names: &[(&str, bool)]) -> DownloadFormat {
    use DownloadFormat::{Blackboard, Canvas, Folders, Gradescope, Moodle};
    let fits = |platform| {
        names.iter().filter(|&&(name, is_folder)| parse(platform, name, is_folder).is_some()).count()
    };
    // Of equals the last wins, so the loosest pattern goes first.
    let counts = [Canvas, Gradescope, Blackboard, Moodle].map(|one| (fits(one), one));
    match counts.into_iter().max_by_key(|&(count, _)| count) {
        Some((count, platform)) if count > 0 && count >= fits(Folders).min(names.len() / 2) => platform,
        _ => Folders,
    }
}

pub fn parse(platform: DownloadFormat, name: &str, is_folder: bool) -> Option<EntryName<'_>> {
    match platform {
        DownloadFormat::Canvas => canvas_readings(name).into_iter().next(),
        DownloadFormat::Moodle => moodle(name),
        DownloadFormat::Blackboard => blackboard(name),
        DownloadFormat::Gradescope => name
            .strip_prefix("submission_")
            .filter(|number| is_folder && is_number(number))
            .map(|id| EntryName { id, serial: id.parse().ok(), ..EntryName::default() }),
        DownloadFormat::Folders if is_folder => Some(EntryName { id: name, name, ..EntryName::default() }),
        DownloadFormat::Folders => without_archive_ending(name).map(|id| EntryName {
            id,
            name: id,
            file: Some(name),
            ..EntryName::default()
        }),
    }
}

/// `None` if it is not named as an archive is.
pub fn without_archive_ending(name: &str) -> Option<&str> {
    let ending = ARCHIVE_ENDINGS.iter().find(|ending| name.to_ascii_lowercase().ends_with(*ending))?;
    Some(&name[..name.len() - ending.len()])
}

fn is_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// `<name>[_LATE]_<user>_<attachment>_<file>`, `[LATE_]anon_<id>_<attachment>_<file>` or `<name>_<user>_text.html`.
///
/// Canvas leaves a number at the end of a name, and a file's name may start with one. So there may be two readings,
/// of which the second has the longer name.
pub fn canvas_readings(entry: &str) -> Vec<EntryName<'_>> {
    let is_id = |text: &str| is_number(text) && !text.starts_with('0');
    let at = |underscore: usize| {
        let name = &entry[..underscore];
        let (id, rest) = entry[underscore + 1..].split_once('_')?;
        let anonymous = (name == "anon" || name == "LATE_anon") && id.len() == ANONYMOUS_ID_LENGTH;
        let (serial, file) = match rest.split_once('_') {
            Some((attachment, file)) if is_id(attachment) && !file.is_empty() => {
                (attachment.parse().ok(), file)
            }
            None if rest == "text.html" || rest == "link.html" => (None, rest),
            _ => return None,
        };
        let on_time =
            name.strip_suffix("_LATE").or(name.strip_suffix("_late")).or(name.strip_prefix("LATE_"));
        let name = on_time.unwrap_or(name);
        let parsed = EntryName {
            id,
            name,
            anonymous,
            late: on_time.is_some(),
            serial,
            file: Some(file),
            attempt: None,
        };
        (is_id(id) || anonymous).then_some((underscore, parsed))
    };
    let Some((underscore, first)) = entry.match_indices('_').find_map(|(underscore, _)| at(underscore))
    else {
        return Vec::new();
    };
    // The mark of lateness stands just before the user's id.
    let second = at(underscore + 1 + first.id.len()).filter(|_| !first.late && !first.anonymous);
    std::iter::once(first).chain(second.map(|(_, second)| second)).collect()
}

/// `<name>_<number>_assignsubmission_<plugin>[_[<file>]]`. The number is a participant's or a group's, and the default
/// group has none.
fn moodle(entry: &str) -> Option<EntryName<'_>> {
    let (who, rest) = entry.split_once("_assignsubmission_")?;
    let (name, id) = who.rsplit_once('_').filter(|(_, id)| is_number(id)).unwrap_or((who, who));
    let file = rest.split_once('_').map(|(_, file)| file).filter(|file| !file.is_empty());
    Some(EntryName { id, name, file, ..EntryName::default() })
}

/// `<assignment>_<user>_attempt_<time>_<file>`, or the receipt `<assignment>_<user>_attempt_<time>.txt`. The word
/// "attempt" is in the site's language.
fn blackboard(entry: &str) -> Option<EntryName<'_>> {
    let fits =
        |(byte, pattern): (u8, u8)| if pattern == b'0' { byte.is_ascii_digit() } else { byte == pattern };
    entry.match_indices('_').find_map(|(start, _)| {
        let (attempt, rest) = entry[start + 1..].split_at_checked(ATTEMPT_PATTERN.len())?;
        let file = if rest == ".txt" { None } else { Some(rest.strip_prefix('_')?) };
        let (id, word) = entry[..start].rsplit_once('_')?;
        let is_word = !word.is_empty() && !word.contains(|c: char| c.is_ascii_digit());
        (is_word && id.contains('_') && attempt.bytes().zip(ATTEMPT_PATTERN.bytes()).all(fits))
            .then(|| EntryName { id, attempt: Some(attempt), file, ..EntryName::default() })
    })
}

/// The name and user name on a Blackboard receipt, whose first line ends `: Full Name (user)` in any language.
pub fn parse_receipt(text: &str) -> Option<(&str, &str)> {
    let (name, user) =
        text.lines().next()?.split_once([':', '：'])?.1.trim().strip_suffix(')')?.rsplit_once('(')?;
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
            ("doejane_12_34_cpu_LATE_5_6_fix.rs", ("doejane", "12", false, "cpu_LATE_5_6_fix.rs")),
            ("LATE_anon_x7Qp2_34_work.tar-1.gz", ("anon", "x7Qp2", true, "work.tar-1.gz")),
            ("doejane_12_text.html", ("doejane", "12", false, "text.html")),
        ] {
            let parsed = &canvas_readings(entry)[0];
            assert_eq!((parsed.name, parsed.id, parsed.late, parsed.file.unwrap()), expected);
        }
        assert_eq!(canvas_readings("notes_2026.txt"), []);
    }

    #[test]
    fn blackboard_is_recognised_in_any_language() {
        for word in ["attempt", "poging", "Versuch", "尝试", "lần thử"] {
            let entry = format!("Lab 2_j_doe_{word}_2030-01-30-10-00-00_my_cpu.rs");
            assert_eq!(recognise(&[(&entry, false)]), DownloadFormat::Blackboard);
            let parsed = blackboard(&entry).unwrap();
            assert_eq!((parsed.id, parsed.file), ("Lab 2_j_doe", Some("my_cpu.rs")));
        }
        assert_eq!(
            recognise(&[("doe_12_34_my_run_2030-01-30-10-00-00_cpu.rs", false), ("roe_13_35_cpu.rs", false)]),
            DownloadFormat::Canvas
        );
    }

    #[test]
    fn no_name_makes_a_parser_panic() {
        let pieces =
            ["_", "12", "é", "LATE", "_attempt_", "2026-01-31-23-59-5", "_assignsubmission_", ".zip", "İ"];
        let mut rng = parlab_reference::Rng::new(1);
        for _ in 0..20_000 {
            let name: String = (0..rng.below(9)).map(|_| pieces[rng.below(pieces.len())]).collect();
            let parsed = parse(recognise(&[(&name, false)]), &name, false);
            assert!(parsed.is_none_or(
                |parsed| name.contains(parsed.id) && parsed.file.is_none_or(|file| name.ends_with(file))
            ));
        }
    }
}
