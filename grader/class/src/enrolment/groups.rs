//! Groups that hand in together, from the course file, Moodle's worksheet or the roster.

use std::collections::{BTreeMap, BTreeSet};

use super::people::People;
use crate::attempt::{Attempt, Owner};
use crate::course_file::Course;
use crate::download_format::DownloadFormat;
use crate::evidence::Hold;
use crate::lists::Roster;
use crate::names::squashed;
use crate::student::Directory;

/// A column headed `group` with a larger group than this lists sections.
const LARGEST_TEAM: usize = 6;

#[derive(Default)]
pub struct Groups {
    groups: BTreeMap<String, Group>,
    /// Reasons why anyone might belong to a group.
    pub doubts: Vec<String>,
}

#[derive(Default)]
struct Group {
    members: BTreeSet<usize>,
    /// Those that are handed in under the group's own name.
    attempts: BTreeSet<usize>,
}

/// A group's name as Moodle puts it into a file's name.
fn as_file_name(name: &str) -> String {
    name.replace("&amp;", "").replace('_', " ").replace(|c| "&<>\"`|':\\/".contains(c), "").trim().to_owned()
}

impl Groups {
    /// With the names of all groups, but as yet without members.
    pub fn named(people: &People, course: &Course) -> Self {
        let on_worksheet = people.all.iter().filter_map(|person| Some(&person.participant?.group));
        let on_roster = people
            .all
            .iter()
            .filter_map(|person| Some(&person.entry?.group))
            .filter(|_| course.group_members().is_none());
        let names =
            course.group_members().into_iter().flat_map(BTreeMap::keys).chain(on_worksheet).chain(on_roster);
        Self {
            groups: names
                .filter(|name| !name.is_empty())
                .map(|name| (name.clone(), Group::default()))
                .collect(),
            doubts: Vec::new(),
        }
    }

    /// Gives an attempt to the one group that has its owner's name. Returns false if there is none.
    pub fn claim(&mut self, owner: &Owner, attempt: usize) -> bool {
        let called = if matches!(owner.platform, DownloadFormat::Moodle | DownloadFormat::Canvas)
            && !owner.anonymous
        {
            &owner.name
        } else {
            &owner.id
        };
        // Moodle takes the `&` out of `&amp;`.
        let spellings: [fn(&str) -> String; 3] =
            [str::to_owned, as_file_name, |name| squashed(&name.replace("amp;", ""))];
        let matching = |spell: fn(&str) -> String| {
            self.groups.keys().filter(|name| spell(name) == spell(called)).cloned().collect::<Vec<_>>()
        };
        let matches: Vec<_> = spellings.into_iter().map(matching).collect();
        // Two names that a platform spells alike cannot be told apart, even if one is spelt just so.
        let is_confusable = owner.platform == DownloadFormat::Moodle && matches[1].len() > 1;
        match matches.iter().find(|names| !names.is_empty()).map(Vec::as_slice) {
            Some([name]) if !is_confusable => {
                self.groups.entry(name.clone()).or_default().attempts.insert(attempt)
            }
            _ => false,
        }
    }

    /// Finds each group's members, and gives all of them every attempt of any of them.
    pub fn share(
        &mut self,
        people: &mut People,
        roster: Option<&Roster>,
        course: &Course,
        attempts: &[Attempt],
    ) {
        self.add_from_course_file(people, course);
        let by_roster =
            course.group_members().is_none().then(|| self.reading_of_roster(people, roster, attempts));
        let placed: BTreeSet<_> =
            self.groups.values().flat_map(|group| group.members.iter().copied()).collect();
        let mut from_roster = BTreeSet::new();
        for (number, person) in people.all.iter().enumerate().filter(|(number, _)| !placed.contains(number)) {
            let on_worksheet =
                person.participant.map(|participant| &participant.group).filter(|name| !name.is_empty());
            let on_roster = person
                .entry
                .map(|entry| &entry.group)
                .filter(|_| by_roster.as_ref().is_some_and(|reading| *reading != Reading::Sections));
            if let Some((name, group)) =
                on_worksheet.or(on_roster).and_then(|name| Some((name, self.groups.get_mut(name)?)))
            {
                group.members.insert(number);
                from_roster.extend(on_worksheet.is_none().then(|| name.clone()));
            }
        }
        let heading = roster.and_then(|roster| roster.groups.as_ref()).map_or("", |column| &column.heading);
        self.hold_misplaced(people, attempts);
        for (name, group) in &self.groups {
            let doubt = match by_roster {
                _ if !from_roster.contains(name) || course.group_heading().is_some() => None,
                Some(Reading::Unclear) => Some("members of one group handed in different work".to_owned()),
                _ => unlike_a_team(name, group, people),
            };
            let mut pooled = group.attempts.clone();
            group.members.iter().for_each(|&member| pooled.extend(&people.all[member].attempts));
            let hold = Self::two_of_a_name(name, group, attempts);
            for &member in &group.members {
                let person = &mut people.all[member];
                if doubt.is_none() {
                    person.attempts.clone_from(&pooled);
                    person.student.group.clone_from(name);
                    person.student.holds.extend(hold.clone());
                } else if let Some(doubt) = doubt.as_ref().filter(|_| person.attempts != pooled) {
                    person.student.holds.push(Hold::for_person(format!(
                        "The roster's column `{heading}` may not list teams, since {doubt}. Correct it. \
                         Or in the course file, set `groups = \"{heading}\"` if they hand in together, or `groups = {{}}` if they do not."
                    )));
                }
            }
        }
    }

    /// Canvas names the group that a member handed in for, which shows the list of groups to be out of date.
    fn hold_misplaced(&self, people: &mut People, attempts: &[Attempt]) {
        let by_name: BTreeMap<_, _> =
            self.groups.iter().map(|(name, group)| (squashed(name), (name, group))).collect();
        for number in 0..people.all.len() {
            let owner = people.all[number].attempts.last().map(|&last| &attempts[last].owner);
            let named = owner
                .filter(|owner| owner.platform == DownloadFormat::Canvas)
                .and_then(|owner| by_name.get(&squashed(&owner.name)));
            let own = self.groups.iter().find(|(_, group)| group.members.contains(&number));
            let is_alike = |name: &str| own.is_some_and(|(own, _)| squashed(own) == squashed(name));
            if let Some((name, group)) =
                named.filter(|(name, group)| !is_alike(name) && !group.members.is_empty())
            {
                let hold = Hold::for_person(format!(
                    "{} handed in for the group {name}, and is not listed in it. Correct the groups.",
                    people.all[number].student.label()
                ));
                let partners = own.iter().flat_map(|(_, own)| &own.members);
                for &affected in group.members.iter().chain(partners).chain([&number]) {
                    people.all[affected].student.holds.push(hold.clone());
                }
            }
        }
    }

    /// Moodle allows two groups to have one name, and its worksheet does not tell them apart.
    fn two_of_a_name(name: &str, group: &Group, attempts: &[Attempt]) -> Option<Hold> {
        let owners = group.attempts.iter().map(|&attempt| &attempts[attempt].owner);
        let numbers: BTreeSet<_> =
            owners.filter(|owner| owner.platform == DownloadFormat::Moodle).map(|owner| &owner.id).collect();
        (numbers.len() > 1).then(|| {
            Hold::for_person(format!(
                "Two groups are called {name}. Give their marks with `parlab class set`."
            ))
        })
    }

    fn add_from_course_file(&mut self, people: &mut People, course: &Course) {
        let has_lists = people.all.iter().any(|person| person.is_listed());
        let directory = Directory::new(people.all.iter().map(|person| &person.student));
        for (name, members) in course.group_members().into_iter().flatten() {
            for id in members {
                match directory.only(&[id]).or_else(|| (!has_lists).then(|| people.add(id, "", ""))) {
                    Some(person) => self.groups.entry(name.clone()).or_default().members.extend([person]),
                    None => self.doubts.push(format!("The course file puts `{id}` into the group {name}, and no one student has that id. Correct it.")),
                }
            }
        }
    }

    fn reading_of_roster(&self, people: &People, roster: Option<&Roster>, attempts: &[Attempt]) -> Reading {
        let Some(column) = roster.and_then(|roster| roster.groups.as_ref()) else { return Reading::Sections };
        let mut sizes = BTreeMap::<&str, usize>::new();
        let mut last_works = BTreeMap::<&str, Vec<_>>::new();
        let mut is_named_for_a_group = self.groups.values().any(|group| !group.attempts.is_empty());
        for (person, group) in people
            .all
            .iter()
            .filter_map(|person| Some((person, person.entry?.group.as_str())))
            .filter(|(_, group)| !group.is_empty())
        {
            *sizes.entry(group).or_default() += 1;
            if let Some(last) = person.attempts.last().map(|&last| &attempts[last]) {
                is_named_for_a_group |= squashed(&last.owner.name) == squashed(group);
                last_works.entry(group).or_default().push(&last.work);
            }
        }
        if column.is_of_teams || is_named_for_a_group {
            Reading::Teams
        } else if sizes.values().any(|&size| size > LARGEST_TEAM) {
            Reading::Sections
        } else if column.is_beside_sections
            || last_works.values().all(|works| works.iter().all(|work| *work == works[0]))
        {
            Reading::Teams
        } else {
            Reading::Unclear
        }
    }
}

/// Why those who have one name in a roster's column of teams may not be one team.
fn unlike_a_team(name: &str, group: &Group, people: &People) -> Option<String> {
    let mut by_section = BTreeMap::<_, usize>::new();
    group
        .members
        .iter()
        .for_each(|&member| *by_section.entry(&people.all[member].student.section).or_default() += 1);
    if name == "0" {
        Some("`0` may mean no team".to_owned())
    } else if group.members.len() > LARGEST_TEAM {
        Some(format!("{} students have `{name}`", group.members.len()))
    } else {
        let sections = by_section.values().filter(|&&members| members > 1).count();
        (sections > 1).then(|| format!("`{name}` is not unique to one of {sections} sections"))
    }
}

/// What a roster's column of groups stands for.
#[derive(PartialEq)]
enum Reading {
    Teams,
    Sections,
    Unclear,
}
