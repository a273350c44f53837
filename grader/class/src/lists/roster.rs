//! A roster: a platform's gradebook export, or any table with a column of ids.

use std::collections::BTreeMap;

use super::error::ListError;
use super::ids::{EMAILS, IdColumns, NAMES};
use super::table::{CsvTable, normalise_heading, number};
use crate::names::{id_key, name_key, squashed};

const FIRST_NAMES: [&str; 2] = ["firstname", "givenname"];
const LAST_NAMES: [&str; 3] = ["lastname", "surname", "familyname"];
const SECTIONS: [&str; 2] = ["section", "sections"];
const TEAMS: [&str; 6] = ["team", "teamname", "pair", "groupname", "projectgroup", "labgroup"];
/// Courses use this word for those who work together, and also for those who are taught together.
const GROUPS: [&str; 2] = ["group", "groups"];
/// What a gradebook's export has where nobody has given a mark.
const NO_MARK: [&str; 4] = ["", "na", NEEDS_GRADING, "inprogress"];
const NEEDS_GRADING: &str = "needsgrading";
/// What people write for one who is in no group.
const NO_GROUP: [&str; 14] = [
    "",
    "na",
    "no",
    "none",
    "null",
    "tba",
    "tbd",
    "solo",
    "alone",
    "individual",
    "unassigned",
    "nogroup",
    "noteam",
    "nopartner",
];
/// Canvas adds this student for its "Student View".
const TEST_STUDENT: &str = "Student, Test";

pub struct Roster {
    pub entries: Vec<RosterEntry>,
    pub groups: Option<GroupColumn>,
    pub marks: Option<MarksColumn>,
    /// The titles of the assignments, if it is a gradebook's export.
    pub assignments: Vec<String>,
}

pub struct RosterEntry {
    /// Never empty.
    pub ids: Vec<String>,
    pub name: String,
    pub email: String,
    pub section: String,
    pub group: String,
    /// What the gradebook already has for this assignment.
    pub mark: Option<String>,
    /// Whether it says that work has been handed in.
    pub needs_grading: bool,
}

pub struct GroupColumn {
    pub heading: String,
    /// Whether the heading says that its groups hand in together.
    pub is_of_teams: bool,
    /// Whether sections have a column of their own.
    pub is_beside_sections: bool,
}

/// The assignment's column in a gradebook's export.
pub struct MarksColumn {
    pub heading: String,
    pub maximum: Option<f64>,
}

impl Roster {
    /// `title` is the assignment's in the gradebook, and `group_heading` is the course file's choice of column.
    pub fn parse(text: &str, title: &str, group_heading: Option<&str>) -> Result<Self, ListError> {
        let (table, id_columns) =
            IdColumns::table(text, &[&FIRST_NAMES[..], &LAST_NAMES, &SECTIONS, &TEAMS, &GROUPS].concat())?;
        let [name, first, last, email, section, team, either] =
            [&NAMES[..], &FIRST_NAMES, &LAST_NAMES, &EMAILS, &SECTIONS, &TEAMS, &GROUPS]
                .map(|headings| table.column(headings));
        let chosen = |heading| {
            table.column(&[&normalise_heading(heading)]).ok_or_else(|| {
                ListError::NoColumn(format!("`{heading}`, which the course file names as `groups`"))
            })
        };
        let team = group_heading.map(chosen).transpose()?.or(team);
        let group = team.or(either);
        let marks = marks_column(&table, title).filter(|column| !id_columns.0.contains(column));
        let mut entries = Vec::<RosterEntry>::new();
        let mut seen = BTreeMap::new();
        for row in &table.rows {
            row.refuse_line_breaks([name, first, last, section, group].into_iter().flatten())?;
            let full = Some(row.cell(name)).filter(|name| !name.is_empty());
            let name =
                full.unwrap_or_else(|| format!("{} {}", row.cell(first), row.cell(last)).trim().to_owned());
            let ids = id_columns.of(row)?;
            // Canvas puts "Points Possible" under its header, with no id, and people put totals and notes at the foot.
            let is_note =
                |id: &&String| name.is_empty() && (id.contains(' ') || id.eq_ignore_ascii_case("total"));
            let Some(id) = ids.first().filter(|id| !is_note(id) && name != TEST_STUDENT) else { continue };
            match seen.insert(id_key(id), (row.line, name_key(&name))) {
                None => entries.push(RosterEntry {
                    ids,
                    name,
                    email: row.cell(email),
                    section: row.cell(section.or(either)),
                    group: Some(row.cell(group))
                        .filter(|group| !NO_GROUP.contains(&squashed(group).as_str()))
                        .unwrap_or_default(),
                    mark: Some(row.cell(marks))
                        .filter(|mark| !NO_MARK.contains(&normalise_heading(mark).as_str())),
                    needs_grading: normalise_heading(&row.cell(marks)) == NEEDS_GRADING,
                }),
                // One who is in two sections is listed twice.
                Some((_, known)) if known == name_key(&name) => {}
                Some((first, _)) => {
                    return Err(ListError::DuplicateId { first, second: row.line, id: id.clone() });
                }
            }
        }
        let groups = group.map(|column| GroupColumn {
            heading: table.header[column].trim().to_owned(),
            is_of_teams: team.is_some(),
            is_beside_sections: section.is_some(),
        });
        let marks = marks.map(|column| MarksColumn {
            heading: table.header[column].trim().to_owned(),
            maximum: maximum(&table, column),
        });
        let assignments =
            table.header.iter().filter_map(|heading| assignment_title(heading)).map(str::to_owned).collect();
        if entries.is_empty() {
            Err(ListError::NoStudents)
        } else {
            Ok(Self { entries, groups, marks, assignments })
        }
    }
}

/// Canvas heads it `Title (123)`, Moodle `Title (Real)`, and Blackboard `Title [Total Pts: 50 Score] |123`.
fn assignment_title(heading: &str) -> Option<&str> {
    let bracketed = heading.trim().strip_suffix(')').and_then(|rest| rest.rsplit_once(" ("));
    let numbered = bracketed.filter(|(_, inside)| *inside == "Real" || inside.parse::<u64>().is_ok());
    let on_blackboard =
        || heading.trim().rsplit_once(" [").filter(|(_, rest)| rest.contains('|') || rest.contains("Pts"));
    numbered.or_else(on_blackboard).map(|(title, _)| title)
}

fn marks_column(table: &CsvTable, title: &str) -> Option<usize> {
    table
        .header
        .iter()
        .position(|heading| heading.trim() == title || assignment_title(heading) == Some(title))
}

fn maximum(table: &CsvTable, column: usize) -> Option<f64> {
    let on_canvas =
        table.rows.iter().find(|row| row.raw(0).contains("Points Possible")).map(|row| row.raw(column));
    let on_blackboard =
        || table.header[column].split_once("[Total Pts:")?.1.split([' ', ']']).find(|word| !word.is_empty());
    number(on_canvas.or_else(on_blackboard)?).filter(|&most| most > 0.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Result<Vec<(String, String)>, ListError> {
        Ok(Roster::parse(text, "Lab", None)?
            .entries
            .into_iter()
            .map(|entry| (entry.ids[0].clone(), entry.name))
            .collect())
    }

    #[test]
    fn a_roster_reads_the_same_however_it_was_saved() {
        let expected = Ok(vec![("1001".to_owned(), "Doe, Jane".to_owned())]);
        for text in [
            "Student,ID,Section\n    Points Possible,,\n\"Doe, Jane\",1001,A\n",
            "sep=;\nRoster, spring\n\n Name ;User_ID;;\nDoe, Jane; 1001.0 ;;\n;;;\n",
            "ID\tFull name\n1,001\tDoe,\u{a0}Jane\nID\tFull name\n'1001\tDoe, Jane\nExported on Monday\n",
            "```\nid,name,notes\n1001,\"Doe, Jane\",\"two\nlines\"\n```\n",
        ] {
            assert_eq!(read(text), expected, "{text}");
        }
    }

    #[test]
    fn what_cannot_be_read_safely_is_refused_with_its_line() {
        for (text, cause) in [
            ("id,name\n1.23E+11,Jane\n", "line 2: a spreadsheet has rounded"),
            ("name,id\nDoe, Jane,7\n", "line 2 has more cells"),
            ("name,id\n\"Jane,7\nJohn,8\n", "line 2 opens a quote"),
            ("id,name\n6,Al\n\n7,\"Jane\n8,John\n", "line 4 opens a quote"),
            ("id,name\n7,\"Jane\n8,John\"\n9,Jo\n", "line 2 opens a quote"),
            ("id,name\n7,Jane\n7,John\n", "lines 2 and 3"),
            ("name\nJane\n", "no column of ids"),
        ] {
            assert!(read(text).unwrap_err().to_string().starts_with(cause), "{text}: {:?}", read(text));
        }
    }

    #[test]
    fn a_gradebooks_export_gives_the_assignments_column_and_its_scale() {
        let column = |text| {
            let roster = Roster::parse(text, "Lab 1", None).unwrap();
            roster.marks.map(|column| (column.maximum, roster.entries[0].mark.clone()))
        };
        let canvas =
            "Student,ID,Lab 10 (6),Lab 1 (draft) (4),Lab 1 (5)\nPoints Possible,,1,2,20.00\nJane,7,1,2,EX\n";
        assert_eq!(column(canvas), Some((Some(20.0), Some("EX".to_owned()))));
        assert_eq!(
            column("Username,Lab 1 [Total Pts: 50 Score] |9\njane,Needs Grading\n"),
            Some((Some(50.0), None))
        );
        assert_eq!(column("id,Lab 10\n7,3\n"), None);
    }
}
