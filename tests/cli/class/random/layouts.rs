//! A class as each platform lays it out, and the instructor's lists of it.

use parlab_reference::Rng;

use super::model::{Class, DUE, HandIn, Platform, Student, pick};
use crate::class::packing::{Entry, Minute, clock, entry};

/// What differs from one site to another.
#[derive(Debug, Clone, Copy)]
pub struct Site {
    /// Blackboard's word for an attempt.
    attempt: &'static str,
    /// What follows `file` in Moodle's names. Without a slash, the download has no folders.
    after_plugin: &'static str,
    is_dutch: bool,
    /// Moodle dates each file with the moment of the download.
    keeps_dates: bool,
    pub maximum: f64,
    /// Whether a group's work goes by its name, on a platform where a member's may serve.
    pub names_groups: bool,
}

fn timestamp(time: Minute, between: [char; 2]) -> String {
    let ([day, hour, minute], [space, colon]) = (clock(time), between);
    format!("2030-01-{day:02}{space}{hour:02}{colon}{minute:02}{colon}00")
}

/// Canvas keeps the letters, digits and underscores of a name, and drops underscores only if they stand around a number.
fn canvas_name(name: &str) -> String {
    name.replace(|c: char| !c.is_alphanumeric() && c != '_', "").to_lowercase()
}

pub fn moodle_name(name: &str) -> String {
    name.replace('_', " ").replace(['&', '\''], "")
}

pub fn anonymous_id(student: usize) -> String {
    format!("x{student:02}Qp")
}

pub fn table(rows: impl IntoIterator<Item = Vec<String>>) -> Vec<u8> {
    let mut csv = csv::Writer::from_writer(Vec::new());
    rows.into_iter().for_each(|row| csv.write_record(row).unwrap());
    csv.into_inner().unwrap()
}

impl Site {
    pub fn random(rng: &mut Rng) -> Self {
        Self {
            attempt: pick(rng, &["attempt", "poging", "Versuch"]),
            after_plugin: pick(rng, &["/", "_/", "_"]),
            is_dutch: rng.below(2) == 0,
            keeps_dates: rng.below(2) == 0,
            maximum: pick(rng, &[10.0, 50.0, 100.0]),
            names_groups: rng.below(2) == 0,
        }
    }

    /// The download of `teams` at `time`.
    pub fn download(&self, class: &Class, teams: &[usize], time: Minute, is_anonymous: bool) -> Vec<Entry> {
        let mut entries = Vec::new();
        let mut metadata = "---\n".to_owned();
        for &team in teams {
            let so_far = class.teams[team].hand_ins.iter().rev().filter(|hand_in| hand_in.time <= time);
            for hand_in in so_far.take(if class.platform == Platform::Blackboard { usize::MAX } else { 1 }) {
                entries.extend(self.entries(class, team, hand_in, is_anonymous));
                let submitter = |one: &Student| {
                    format!(
                        "  - :name: {:?}\n    :sid: '{}'\n    :email: {}\n",
                        one.name(),
                        one.id,
                        one.email
                    )
                };
                let submitters: String = class.members(team).map(submitter).collect();
                let created = timestamp(hand_in.time, [' ', ':']);
                let number = serial(team, hand_in);
                metadata += &format!(
                    "submission_{number}:\n  :submitters:\n{submitters}  :created_at: {created}.0 -05:00\n"
                );
            }
        }
        if class.platform == Platform::Gradescope {
            entries.push(entry("assignment_4_export/submission_metadata.yml", metadata));
        }
        entries.iter_mut().filter(|_| !self.keeps_dates).for_each(|entry| entry.time = time);
        entries
    }

    fn entries(&self, class: &Class, team: usize, hand_in: &HandIn, is_anonymous: bool) -> Vec<Entry> {
        let (sender, group) = (&class.students[hand_in.by], class.teams[team].name);
        let folder = group.filter(|_| self.names_groups).unwrap_or(&sender.id);
        let attempt =
            format!("Lab_2 Edges_{folder}_{}_{}", self.attempt, timestamp(hand_in.time, ['-', '-']));
        let is_late = hand_in.time > DUE;
        let path = |number: u64, file: &str| match class.platform {
            Platform::Canvas if is_anonymous => {
                let late = if is_late { "LATE_" } else { "" };
                format!("{late}anon_{}_{}_{file}", anonymous_id(team), serial(team, hand_in) + number)
            }
            Platform::Canvas => {
                let name =
                    canvas_name(&group.map_or(format!("{}, {}", sender.family, sender.given), str::to_owned));
                let late = if is_late { "_LATE" } else { "" };
                // A group's work is filed under its first member, whoever sent it.
                let id = &class.members(team).next().unwrap().id;
                format!("{name}{late}_{id}_{}_{file}", serial(team, hand_in) + number)
            }
            // A group's number is some participant's too.
            Platform::Moodle => {
                let (name, id) = group.map_or((sender.name(), sender.id.clone()), |name| {
                    (name.to_owned(), (12 + team).to_string())
                });
                format!("{}_{id}_assignsubmission_file{}{file}", moodle_name(&name), self.after_plugin)
            }
            Platform::Blackboard => format!("{attempt}_{file}"),
            Platform::Gradescope => {
                format!("assignment_4_export/submission_{}/{file}", serial(team, hand_in))
            }
            Platform::Folders => format!("{folder}/{file}"),
        };
        let mut files: Vec<_> = (0..)
            .zip(hand_in.files())
            .map(|(number, file)| Entry { path: path(number, &file.path), ..file })
            .collect();
        if class.platform == Platform::Blackboard && !(group.is_some() && self.names_groups) {
            files
                .push(entry(&format!("{attempt}.txt"), format!("Name: {} ({})\n", sender.name(), sender.id)));
        }
        files
    }

    /// Moodle's, as it is downloaded at `time`.
    pub fn worksheet(&self, class: &Class, time: Minute) -> Vec<u8> {
        let header = match self.is_dutch {
            true => {
                "Identificatie,Volledige naam,E-mailadres,Groep,Cijfer,Maximaal cijfer,Laatst gewijzigd (inzending),Feedback tekstvak"
            }
            false => {
                "Identifier,Full name,Email address,Group,Grade,Maximum grade,Last modified (submission),Feedback comments"
            }
        };
        let row = |student: &Student| {
            let submitted = class.last_at(student.team, time).map(|hand_in| match clock(hand_in.time) {
                [day, hour, minute] if self.is_dutch => {
                    format!("maandag, {day} januari 2030, {hour:02}:{minute:02}")
                }
                [day, hour @ ..12, minute] => {
                    format!("Monday, {day} January 2030, {}:{minute:02} AM", (hour + 11) % 12 + 1)
                }
                [day, hour, minute] => {
                    format!("Monday, {day} January 2030, {}:{minute:02} PM", (hour - 1) % 12 + 1)
                }
            });
            vec![
                format!("{}{}", if self.is_dutch { "Deelnemer" } else { "Participant " }, student.id),
                student.name(),
                student.email.clone(),
                class.teams[student.team].name.unwrap_or_default().to_owned(),
                String::new(),
                format!("{:.2}", self.maximum).replace('.', if self.is_dutch { "," } else { "." }),
                submitted.unwrap_or("-".to_owned()),
                String::new(),
            ]
        };
        let rows = std::iter::once(header.split(',').map(str::to_owned).collect())
            .chain(class.students.iter().map(row));
        table(rows.map(|row: Vec<_>| without(row, 3, !class.has_teams())))
    }
}

/// A number that grows with time, as Canvas's attachments and Gradescope's submissions do.
fn serial(team: usize, hand_in: &HandIn) -> u64 {
    90_000_000 + 100 * hand_in.time + 4 * team as u64
}

fn without(mut row: Vec<String>, column: usize, is_left_out: bool) -> Vec<String> {
    row.drain(column..column + usize::from(is_left_out));
    row
}

pub fn roster(class: &Class, has_teams: bool) -> Vec<u8> {
    let id = if class.platform == Platform::Blackboard { "Username" } else { "ID" };
    let row = |student: &Student| {
        let team = class.teams[student.team].name.unwrap_or_default();
        [&format!("{}, {}", student.family, student.given), &student.id, &student.email, team]
            .map(str::to_owned)
            .to_vec()
    };
    let header = ["Student", id, "Email", "Team"].map(str::to_owned).to_vec();
    table(
        std::iter::once(header).chain(class.students.iter().map(row)).map(|row| without(row, 3, !has_teams)),
    )
}

/// The course file's table of groups.
pub fn groups(class: &Class) -> String {
    let line = |(number, name): (usize, &str)| {
        format!("{name:?} = {:?}\n", class.members(number).map(|member| &member.id).collect::<Vec<_>>())
    };
    let named = class.teams.iter().enumerate().filter_map(|(number, team)| Some((number, team.name?)));
    format!("[groups]\n{}", named.map(line).collect::<String>())
}
