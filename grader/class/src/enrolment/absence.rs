//! Whether it is proved that a student with no attempt handed nothing in.

use parlab_base::format;

use super::people::{People, Person};
use crate::attempt::Attempt;
use crate::course_file::Course;
use crate::download_format::DownloadFormat;
use crate::evidence::Absence;
use crate::index::ClassIndex;
use crate::names::{is_same_name, shares_a_word};

const NAMED: usize = 3;
pub const ANONYMOUS: &str = "The download is anonymous, and Canvas imports no marks while an assignment is. Either type \
    the marks of grades.csv into SpeedGrader, whose address shows each anonymous id; or post the grades, download the \
    submissions again, and run the same command, which runs nothing twice.";

/// Gives each person who has no attempt the proof of that, or the reason why there is none.
pub fn prove(people: &mut People, index: &ClassIndex, course: &Course, about_groups: &[String]) {
    let attempts = &index.attempts;
    let last = |person: &Person| person.attempts.last().map(|&last| &attempts[last]);
    let strangers: Vec<_> = people
        .all
        .iter()
        .filter(|person| !person.is_listed())
        .filter_map(|person| Some((person, last(person)?)))
        .collect();
    let has_lists = people.all.iter().any(Person::is_listed);
    let (someone_elses, anyones): (Vec<_>, Vec<_>) = strangers
        .into_iter()
        .filter(|_| has_lists)
        .partition(|(_, attempt)| has_a_listed_kind_of_id(people, attempt, attempts));
    let unmatched = match &anyones[..] {
        [] => None,
        _ if anyones.iter().any(|(_, attempt)| attempt.owner.anonymous) => Some(ANONYMOUS.to_owned()),
        _ => Some(format!(
            "Work that is matched to nobody may be theirs: {}. Put its id or name on the roster, or name its students under `[groups]` in the course file.",
            some_of(anyones.iter().map(|(person, _)| person.student.label()))
        )),
    };
    let unclaimed: Vec<_> = index.unclaimed.values().flatten().cloned().collect();
    let unclaimed = (!unclaimed.is_empty()).then(|| {
        format!("A part of the download that is nobody's may be theirs: {}.", some_of(unclaimed.into_iter()))
    });
    let of_anyone: Vec<_> = about_groups.iter().cloned().chain(unmatched).chain(unclaimed).collect();
    let unknown_groups = canvas_groups(people, attempts, course);
    let has_unpaired =
        |has: fn(&Person) -> bool| people.all.iter().any(|person| person.is_listed() && !has(person));
    let lists_disagree =
        has_unpaired(|person| person.entry.is_some()) && has_unpaired(|person| person.participant.is_some());
    let doubts = |person: &Person| {
        let on_moodle = person.participant.filter(|participant| participant.has_submitted == Some(true)).map(|_| {
            "Moodle's worksheet shows a submission that is in no download. Download all submissions, and grade them.".to_owned()
        });
        let on_blackboard = person.entry.filter(|entry| entry.needs_grading).map(|_| {
            "The gradebook says \"Needs Grading\", and their work is in no download. Download all submissions, and grade them.".to_owned()
        });
        let namesake = someone_elses.iter().find(|(stranger, _)| {
            !person.student.name.is_empty() && is_same_name(&stranger.student.name, &person.student.name)
        });
        let namesake = namesake.map(|(stranger, _)| {
            format!(
                "{} has the same name and another id. If that is them, correct the roster.",
                stranger.student.label()
            )
        });
        let in_a_group = unknown_groups.clone().filter(|_| person.student.group.is_empty());
        let unpaired = (lists_disagree && person.participant.is_none() && person.entry.is_some()).then(|| {
            "They match no row of the worksheet, and may be in it under another name or address. Correct the roster.".to_owned()
        });
        on_moodle
            .into_iter()
            .chain(on_blackboard)
            .chain(namesake)
            .chain(of_anyone.iter().cloned())
            .chain(in_a_group)
            .chain(unpaired)
            .next()
    };
    let found: Vec<_> =
        people.all.iter().map(|person| person.attempts.is_empty().then(|| doubts(person))).collect();
    for (person, doubt) in people.all.iter_mut().zip(found) {
        if let Some(doubt) = doubt {
            person.student.absence = Absence::unless(doubt, "Nothing was handed in.");
        }
    }
}

fn some_of(names: impl ExactSizeIterator<Item = String>) -> String {
    let more = (names.len() > NAMED).then(|| format!("{} more", names.len() - NAMED));
    format::listed(&names.take(NAMED).chain(more).collect::<Vec<_>>())
}

/// Whether the platform gave `attempt` a kind of id that the lists have, so that it can be no listed student's.
fn has_a_listed_kind_of_id(people: &People, attempt: &Attempt, attempts: &[Attempt]) -> bool {
    let platform = attempt.owner.platform;
    let is_personal = match platform {
        DownloadFormat::Canvas => !attempt.owner.anonymous,
        DownloadFormat::Gradescope => !attempt.owner.submitters.is_empty(),
        // The worksheet says who has handed in.
        DownloadFormat::Moodle => {
            return people
                .all
                .iter()
                .any(|person| person.participant.is_some_and(|one| one.has_submitted.is_some()));
        }
        // A folder's name is typed, and Blackboard names a group where it names a user.
        DownloadFormat::Blackboard | DownloadFormat::Folders => false,
    };
    let has_matched = |person: &Person| {
        person.is_listed() && person.attempts.iter().any(|&other| attempts[other].owner.platform == platform)
    };
    is_personal && people.all.iter().any(has_matched)
}

/// Canvas files a group's work under the id of one member and the name of the group, and lists no other member.
fn canvas_groups(people: &People, attempts: &[Attempt], course: &Course) -> Option<String> {
    let alone = people.all.iter().filter(|person| person.student.group.is_empty());
    let named: Vec<_> = alone
        .filter_map(|person| {
            let own = person.attempts.iter().rev().map(|&attempt| &attempts[attempt].owner);
            let written =
                own.into_iter().find(|owner| owner.platform == DownloadFormat::Canvas && !owner.anonymous)?;
            Some((written.name.as_str(), person.entry?.name.as_str()))
        })
        .collect();
    let exact = named.iter().filter(|(written, listed)| is_same_name(written, listed)).count();
    // A few nicknames are usual, but a class of them is a list of groups that are named for their members.
    let differs = |written: &str, listed: &str| {
        if 2 * exact < named.len() { !is_same_name(written, listed) } else { !shares_a_word(written, listed) }
    };
    let says_there_are_none = course.group_members().is_some_and(|groups| groups.is_empty());
    let odd: Vec<_> = named
        .iter()
        .filter(|(written, listed)| differs(written, listed))
        .map(|(written, _)| format!("`{written}`"))
        .collect();
    (!odd.is_empty() && !says_there_are_none).then(|| {
        format!(
            "They may be in a group: the download has {}, where the roster has another name or none. Add a `team` column to the roster, \
             or `[groups]` to the course file; if there are no groups, set `groups = {{}}` there.",
            some_of(odd.into_iter())
        )
    })
}
