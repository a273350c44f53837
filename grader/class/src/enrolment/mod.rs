//! Works out who is in the class and whose each attempt is, from the downloads, the lists and the course file.
//!
//! Nothing here is stored, so a roster or a list of groups that comes later mends every match.

mod absence;
mod anonymous;
mod deadlines;
mod groups;
mod people;
mod times;

use std::collections::{BTreeMap, BTreeSet};

pub use deadlines::exception_keys;
use groups::Groups;
use parlab_base::format;
use people::People;

use crate::attempt::{self, Attempt};
use crate::course_file::Course;
use crate::download_format::DownloadFormat;
use crate::index::ClassIndex;
use crate::lists::{StudentLists, Worksheet};
use crate::names::name_key;
use crate::student::{self, Student};

pub struct Enrolment {
    /// By id.
    pub students: Vec<Student>,
    pub notices: Vec<String>,
    /// What keeps someone's work or mark from its place.
    pub problems: Vec<String>,
    /// False if it is another assignment's.
    pub worksheet_fits: bool,
    /// The index's, with those that the lists have added.
    pub listed_times: BTreeMap<String, String>,
}

impl Enrolment {
    pub fn of(index: &ClassIndex, lists: &StudentLists, course: &Course) -> Self {
        let mut problems = Vec::new();
        let (mut people, mut groups) = place(index, lists, lists.worksheet.as_ref(), course);
        let is_shared =
            people.all.iter().any(|person| person.participant.is_some() && !person.attempts.is_empty());
        let worksheet_fits = is_shared || index.attempts.is_empty();
        if lists.worksheet.is_some() && !worksheet_fits {
            problems.push("No participant of the worksheet is in the download, so it was not filled in. Pass this assignment's worksheet.".to_owned());
            (people, groups) = place(index, lists, None, course);
        }
        absence::prove(&mut people, index, course, &groups.doubts);
        problems.append(&mut groups.doubts);
        let unclaimed: Vec<_> = index.unclaimed.values().flatten().collect();
        if !unclaimed.is_empty() {
            problems.push(format!(
                "No name shows whose work this is: {}. Pass Canvas's gradebook export as --roster; or move each out of the download, into a folder with its student's id, and grade that. Then grade the download again.",
                format::listed(&unclaimed)
            ));
        }
        let mut notices = unmatched(&people, &index.attempts, lists, worksheet_fits);
        let mut students = into_students(people, &index.attempts);
        let mut listed_times = index.listed_times.clone();
        let worksheet_saved = index.worksheet_saved.filter(|_| worksheet_fits);
        times::apply(&mut students, lists, worksheet_saved, &mut listed_times, &mut notices);
        deadlines::share_extensions(&mut students, course);
        deadlines::doubt_canvas_times(&mut students, course);
        notices.extend(deadlines::untimed(&students, course));
        Self { students, notices, problems, worksheet_fits, listed_times }
    }
}

/// Gives every attempt to a person, or to each member of a group.
fn place<'a>(
    index: &ClassIndex,
    lists: &'a StudentLists,
    worksheet: Option<&'a Worksheet>,
    course: &Course,
) -> (People<'a>, Groups) {
    let attempts = &index.attempts;
    let mut people = People::listed(lists.roster.as_ref(), worksheet);
    let mut groups = Groups::named(&people, course);
    let is_of_teams = worksheet.is_some_and(|worksheet| worksheet.is_of_teams);
    let owners = || attempts.iter().map(|attempt| &attempt.owner);
    let with_main_ids: BTreeSet<_> = owners()
        .filter(|owner| owner.platform != DownloadFormat::Folders && people.has_main_id(&owner.id))
        .map(|owner| owner.platform)
        .collect();
    let mut namesakes = BTreeMap::<_, BTreeSet<_>>::new();
    for owner in owners() {
        namesakes.entry((owner.platform, name_key(&owner.name))).or_default().insert(&owner.id);
    }
    let named: Vec<_> = anonymous::owners(attempts).collect();
    for &(number, owner) in &named {
        let mut found: Vec<_> =
            owner.submitters.iter().map(|submitter| people.submitter(submitter, &owner.id)).collect();
        if found.is_empty() {
            let by_id = people.by_id(owner, with_main_ids.contains(&owner.platform), is_of_teams);
            // Canvas names one member even of a group, who is a student whether or not the roster has them.
            let names_a_member = owner.platform == DownloadFormat::Canvas && !owner.anonymous;
            if by_id.is_none() && !names_a_member && groups.claim(owner, number) {
                continue;
            }
            let by_name = || {
                people
                    .by_name(owner)
                    .filter(|_| namesakes[&(owner.platform, name_key(&owner.name))].len() == 1)
            };
            let person = by_id.or_else(by_name).unwrap_or_else(|| people.by_hand_in(owner));
            let is_own_id =
                !owner.anonymous && (owner.platform != DownloadFormat::Moodle || worksheet.is_none());
            if is_own_id {
                people.name_on(person, owner.platform, &owner.id, &owner.name);
            }
            found.push(person);
        }
        for person in found {
            people.all[person].attempts.insert(number);
        }
    }
    groups.share(&mut people, lists.roster.as_ref(), course, attempts);
    // Work under the name of a group that has no members is still someone's.
    let placed: BTreeSet<_> = people.all.iter().flat_map(|person| person.attempts.iter().copied()).collect();
    for &(number, owner) in named.iter().filter(|(number, _)| !placed.contains(number)) {
        let person = people.by_hand_in(owner);
        people.all[person].attempts.insert(number);
    }
    (people, groups)
}

fn unmatched(
    people: &People,
    attempts: &[Attempt],
    lists: &StudentLists,
    worksheet_fits: bool,
) -> Vec<String> {
    let graded = || people.all.iter().filter(|person| !person.attempts.is_empty());
    if graded().any(|person| {
        !person.is_listed() && person.attempts.iter().all(|&attempt| attempts[attempt].owner.anonymous)
    }) {
        // Whoever is on a list has it as the reason for their empty mark.
        let is_said = people.all.iter().any(|person| person.is_listed() && person.attempts.is_empty());
        return (!is_said).then(|| absence::ANONYMOUS.to_owned()).into_iter().collect();
    }
    let on_no_row =
        graded().filter(|person| lists.worksheet.is_some() && worksheet_fits && person.participant.is_none());
    let unlisted = graded().filter(|person| lists.roster.is_some() && person.entry.is_none());
    [
        student::list_in_sentence(
            "Graded, but without a row in the worksheet, so Moodle will not get their marks",
            on_no_row.map(|person| &person.student),
        ),
        student::list_in_sentence("Graded, but not on the roster", unlisted.map(|person| &person.student)),
    ]
    .into_iter()
    .flatten()
    .collect()
}

/// No two students get the same id. The one who is on a list and has handed in keeps it.
fn into_students(mut people: People, attempts: &[Attempt]) -> Vec<Student> {
    people.all.sort_by_key(|person| {
        (person.participant.is_none(), person.attempts.is_empty(), !person.is_listed())
    });
    let mut students = BTreeMap::new();
    for person in people.all {
        let own = attempt::in_order(person.attempts.iter().map(|&attempt| &attempts[attempt]));
        let origin = own.first().map_or("roster", |first| {
            [&first.owner.name, &first.owner.id]
                .into_iter()
                .find(|text| !text.is_empty())
                .map_or("", String::as_str)
        });
        let id = &person.student.id;
        let mut candidates = [id.clone(), format!("{id} ({origin})")]
            .into_iter()
            .chain((2..).map(|number: u64| format!("{id} ({origin} {number})")));
        let id = candidates.find(|id| !students.contains_key(id)).unwrap_or_default();
        students.insert(
            id.clone(),
            Student { id, attempts: own.into_iter().cloned().collect(), ..person.student },
        );
    }
    students.into_values().collect()
}
