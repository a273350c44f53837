//! A roster: a platform's gradebook export, or any table with a column of ids.

use std::collections::{BTreeMap, BTreeSet};

use super::error::ListError;
use super::table::{CsvTable, cell};
use crate::download_format::DownloadFormat;
use crate::student::{self, Student};

/// The first of these that a row fills is its id, and a student is recognised by any of them.
const IDS: [&str; 13] = [
    "id",
    "userid",
    "username",
    "studentid",
    "sid",
    "idnumber",
    "studentnumber",
    "sisuserid",
    "sisloginid",
    "loginid",
    "login",
    "netid",
    "user",
];
const EMAILS: [&str; 3] = ["email", "emailaddress", "mail"];
const NAMES: [&str; 4] = ["name", "fullname", "student", "studentname"];
const FIRST_NAMES: [&str; 2] = ["firstname", "givenname"];
const LAST_NAMES: [&str; 3] = ["lastname", "surname", "familyname"];
const SECTIONS: [&str; 3] = ["section", "sections", "group"];

pub struct Roster(Vec<RosterEntry>);

struct RosterEntry {
    /// Never empty.
    ids: Vec<String>,
    name: String,
    email: String,
    section: String,
}

/// An id as it was before a spreadsheet took it for a number.
fn restore_id(id: &str, line: usize) -> Result<String, ListError> {
    let digits = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    let whole = id
        .rsplit_once(['.', ','])
        .filter(|(_, zeros)| matches!(*zeros, "0" | "00"))
        .map_or(id, |(whole, _)| whole);
    let groups: Vec<_> = whole.split([',', '.', ' ', '\'']).collect();
    if id.to_uppercase().contains("E+") && id.replace(',', ".").parse::<f64>().is_ok() {
        Err(ListError::RoundedId { line, id: id.to_owned() })
    } else if groups.iter().all(|group| digits(group)) && groups[1..].iter().all(|group| group.len() == 3) {
        Ok(groups.concat())
    } else {
        Ok(id.to_owned())
    }
}

/// What two spellings of one id have in common. Spreadsheets drop leading zeros.
fn id_key(id: &str) -> String {
    id.trim().trim_start_matches('0').to_lowercase()
}

/// What `Doe, Jane` and `Jane Doe` have in common.
fn name_key(name: &str) -> String {
    let mut words: Vec<_> = name
        .split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .map(str::to_lowercase)
        .collect();
    words.sort();
    words.join(" ")
}

impl Roster {
    pub fn parse(text: &str) -> Result<Self, ListError> {
        let headings = [&IDS[..], &EMAILS, &NAMES, &FIRST_NAMES, &LAST_NAMES, &SECTIONS].concat();
        let table =
            CsvTable::parse(text, |heading| headings.contains(&heading))?.ok_or(ListError::NoIdColumn)?;
        let id_columns = table.columns(&[&IDS[..], &EMAILS].concat());
        if id_columns.is_empty() {
            return Err(ListError::NoIdColumn);
        }
        let [name, first, last, email, section] = [&NAMES[..], &FIRST_NAMES, &LAST_NAMES, &EMAILS, &SECTIONS]
            .map(|headings| table.column(headings));
        let mut entries = Vec::<RosterEntry>::new();
        let mut seen = BTreeMap::new();
        for (line, cells) in &table.rows {
            let ids = id_columns.iter().map(|&column| cell(cells, Some(column))).filter(|id| !id.is_empty());
            let ids: Vec<_> = ids.map(|id| restore_id(&id, *line)).collect::<Result<_, _>>()?;
            let full = Some(cell(cells, name)).filter(|name| !name.is_empty());
            let name = full
                .unwrap_or_else(|| format!("{} {}", cell(cells, first), cell(cells, last)).trim().to_owned());
            // Canvas puts "Points Possible" under its header, with no id, and people put totals and notes at the foot.
            let is_note = |id: &&String| {
                id.starts_with('#')
                    || (name.is_empty() && (id.contains(' ') || id.eq_ignore_ascii_case("total")))
            };
            let Some(id) = ids.first().filter(|id| !is_note(id)) else { continue };
            match seen.insert(id_key(id), (*line, name_key(&name))) {
                None => entries.push(RosterEntry {
                    ids,
                    name,
                    email: cell(cells, email),
                    section: cell(cells, section),
                }),
                // One who is in two sections is listed twice.
                Some((_, known)) if known == name_key(&name) => {}
                Some((first, _)) => {
                    return Err(ListError::DuplicateId { first, second: *line, id: id.clone() });
                }
            }
        }
        if entries.is_empty() { Err(ListError::NoStudents) } else { Ok(Self(entries)) }
    }

    /// Returns a notice of those who are not on it.
    pub fn fill_in_students(&self, students: &mut Vec<Student>) -> Option<String> {
        let mut by_id = BTreeMap::new();
        let mut by_name = BTreeMap::<_, Vec<_>>::new();
        for (number, entry) in self.0.iter().enumerate() {
            by_id.insert(id_key(&entry.ids[0]), number);
            for id in &entry.ids[1..] {
                by_id.entry(id_key(id)).or_insert(number);
            }
            by_name.entry(name_key(&entry.name)).or_default().push(number);
        }
        let mut found: Vec<Option<usize>> = (students.iter())
            .map(|student| {
                // Moodle numbers its participants anew for each assignment, so its ids are on no roster.
                let id =
                    (!matches!(student.platform, None | Some(DownloadFormat::Moodle))).then_some(&student.id);
                id.into_iter()
                    .chain([&student.email])
                    .filter(|id| !id.is_empty())
                    .find_map(|id| by_id.get(&id_key(id)).copied())
            })
            .collect();
        let mut present: BTreeSet<usize> = found.iter().flatten().copied().collect();
        let mut namesakes = BTreeMap::<_, usize>::new();
        students.iter().for_each(|student| *namesakes.entry(name_key(&student.name)).or_default() += 1);
        for (student, found) in students
            .iter()
            .zip(&mut found)
            .filter(|(student, found)| found.is_none() && !student.name.is_empty())
        {
            let name = name_key(&student.name);
            if let (Some(&[only]), 1) = (by_name.get(&name).map(Vec::as_slice), namesakes[&name]) {
                *found = present.insert(only).then_some(only);
            }
        }
        let unlisted =
            students.iter().zip(&found).filter(|(_, found)| found.is_none()).map(|(student, _)| student);
        let notice = student::list_in_sentence("Graded, but not on the roster", unlisted);
        for (student, number) in students.iter_mut().zip(found) {
            number.inspect(|&number| self.0[number].copy_details_to(student));
        }
        let taken: BTreeSet<String> = students.iter().map(|student| student.id.clone()).collect();
        for (_, entry) in self.0.iter().enumerate().filter(|(number, _)| !present.contains(number)) {
            let id = &entry.ids[0];
            let mut student =
                Student::new(&if taken.contains(id) { format!("{id} (roster)") } else { id.clone() });
            entry.copy_details_to(&mut student);
            students.push(student);
        }
        notice
    }
}

impl RosterEntry {
    fn copy_details_to(&self, student: &mut Student) {
        for (field, known) in [
            (&mut student.name, &self.name),
            (&mut student.email, &self.email),
            (&mut student.section, &self.section),
        ] {
            if !known.is_empty() {
                field.clone_from(known);
            }
        }
        student.roster_id = Some(self.ids[0].clone()).filter(|id| id_key(id) != id_key(&student.id));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Result<Vec<(String, String)>, ListError> {
        Ok(Roster::parse(text)?.0.into_iter().map(|entry| (entry.ids[0].clone(), entry.name)).collect())
    }

    #[test]
    fn a_roster_reads_the_same_however_it_was_saved() {
        let expected = Ok(vec![("1001".to_owned(), "Doe, Jane".to_owned())]);
        for text in [
            "Student,ID,Section\n    Points Possible,,\n\"Doe, Jane\",1001,A\n",
            "sep=;\nRoster, spring\n\n Name ;User_ID;;\nDoe, Jane; 1001.0 ;;\n;;;\n",
            "ID\tFull name\n1,001\tDoe,\u{a0}Jane\nID\tFull name\n'1001\tDoe, Jane\nExported on Monday\n",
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
            ("id,name\n7,Jane\n7,John\n", "lines 2 and 3"),
            ("name\nJane\n", "no column of ids"),
        ] {
            assert!(read(text).unwrap_err().to_string().starts_with(cause), "{text}: {:?}", read(text));
        }
    }
}
