//! Everyone who is on a list or has handed in, and which of them a download's name means.

use std::collections::{BTreeMap, BTreeSet};

use crate::attempt::{Owner, Submitter};
use crate::download_format::DownloadFormat;
use crate::lists::{Participant, Roster, RosterEntry, Worksheet};
use crate::names::{id_key, name_key, shares_a_word, squashed};
use crate::student::Student;

pub struct Person<'a> {
    pub student: Student,
    pub entry: Option<&'a RosterEntry>,
    pub participant: Option<&'a Participant>,
    /// Places in the index.
    pub attempts: BTreeSet<usize>,
}

/// For each key, the people who have it.
#[derive(Default)]
struct Lookup(BTreeMap<String, BTreeSet<usize>>);

#[derive(Default)]
pub struct People<'a> {
    pub all: Vec<Person<'a>>,
    by_participant: Lookup,
    by_main_id: Lookup,
    by_any_id: Lookup,
    by_email: Lookup,
    by_name: Lookup,
    /// By the id of a hand-in, exactly as it is written.
    by_hand_in: Lookup,
}

impl Lookup {
    fn add(&mut self, key: String, person: usize) {
        if !key.is_empty() {
            self.0.entry(key).or_default().insert(person);
        }
    }

    fn only(&self, key: &str) -> Option<usize> {
        self.0.get(key).filter(|people| people.len() == 1)?.first().copied()
    }
}

impl Person<'_> {
    pub fn is_listed(&self) -> bool {
        self.entry.is_some() || self.participant.is_some()
    }

    /// Whether the roster knows them by more than an email address.
    fn has_listed_id(&self) -> bool {
        self.student.roster_ids.iter().any(|id| *id != self.student.email)
    }
}

fn emails_differ(one: &str, other: &str) -> bool {
    !one.is_empty() && !other.is_empty() && id_key(one) != id_key(other)
}

impl<'a> People<'a> {
    pub fn listed(roster: Option<&'a Roster>, worksheet: Option<&'a Worksheet>) -> Self {
        let mut people = Self::default();
        for participant in worksheet.iter().flat_map(|worksheet| &worksheet.participants) {
            let person = people.add(&participant.id, &participant.name, &participant.email);
            people.by_participant.add(participant.id.clone(), person);
            people.by_name.add(name_key(&participant.name), person);
            let Person { student, participant: own, .. } = &mut people.all[person];
            *own = Some(participant);
            student.platform_ids.insert(DownloadFormat::Moodle, participant.id.clone());
            student.extension = participant.extension;
        }
        let entries = roster.map_or(&[][..], |roster| &roster.entries);
        let mut namesakes = Lookup::default();
        entries.iter().enumerate().for_each(|(row, entry)| namesakes.add(name_key(&entry.name), row));
        for entry in entries {
            let name = name_key(&entry.name);
            let by_name = namesakes.only(&name).and(people.by_name.only(&name));
            let by_name =
                by_name.filter(|&person| !emails_differ(&people.all[person].student.email, &entry.email));
            let participant = people
                .by_email
                .only(&id_key(&entry.email))
                .or(by_name)
                .filter(|&person| people.all[person].entry.is_none());
            let person = participant.unwrap_or_else(|| people.add(&entry.ids[0], &entry.name, &entry.email));
            people.enter(person, entry);
        }
        people
    }

    pub fn add(&mut self, id: &str, name: &str, email: &str) -> usize {
        let student = Student { name: name.to_owned(), email: email.to_owned(), ..Student::new(id) };
        self.by_email.add(id_key(email), self.all.len());
        self.all.push(Person { student, entry: None, participant: None, attempts: BTreeSet::new() });
        self.all.len() - 1
    }

    fn enter(&mut self, person: usize, entry: &'a RosterEntry) {
        self.by_main_id.add(id_key(&entry.ids[0]), person);
        entry.ids.iter().for_each(|id| self.by_any_id.add(id_key(id), person));
        self.by_name.add(name_key(&entry.name), person);
        self.all[person].entry = Some(entry);
        let student = &mut self.all[person].student;
        for (field, known) in [
            (&mut student.name, &entry.name),
            (&mut student.email, &entry.email),
            (&mut student.section, &entry.section),
        ] {
            if !known.is_empty() {
                field.clone_from(known);
            }
        }
        student.roster_ids.clone_from(&entry.ids);
    }

    pub fn has_main_id(&self, id: &str) -> bool {
        self.by_main_id.only(&id_key(id)).is_some()
    }

    /// The listed person whom `owner` is by an id. Where a platform's ids are the roster's main ones, a number in
    /// another of its columns is another kind of id, and says nothing.
    pub fn by_id(&self, owner: &Owner, uses_main_ids: bool, is_of_teams: bool) -> Option<usize> {
        let key = id_key(&owner.id);
        let on_roster =
            || self.by_main_id.only(&key).or_else(|| self.by_any_id.only(&key).filter(|_| !uses_main_ids));
        match owner.platform {
            _ if owner.anonymous => None,
            DownloadFormat::Moodle => self.by_participant.only(&owner.id).filter(|&person| {
                self.all[person]
                    .participant
                    .is_some_and(|participant| is_participant(owner, participant, is_of_teams))
            }),
            DownloadFormat::Folders => {
                self.by_participant.only(&owner.id).or_else(on_roster).or_else(|| self.by_email.only(&key))
            }
            DownloadFormat::Canvas | DownloadFormat::Blackboard => on_roster(),
            DownloadFormat::Gradescope => None,
        }
    }

    /// The listed person with `owner`'s name, unless an id says that they are someone else.
    pub fn by_name(&self, owner: &Owner) -> Option<usize> {
        self.by_name.only(&name_key(&owner.name)).filter(|&person| {
            let person = &self.all[person];
            match owner.platform {
                _ if owner.anonymous => false,
                DownloadFormat::Folders => true,
                DownloadFormat::Moodle => person.participant.is_none() && self.by_participant.0.is_empty(),
                _ => !person.has_listed_id(),
            }
        })
    }

    /// Whoever has handed in under `owner`'s id before, or else a new person.
    pub fn by_hand_in(&mut self, owner: &Owner) -> usize {
        // Beside a worksheet, a number that is not its participant's is a group's or another assignment's.
        let is_apart = owner.anonymous
            || (owner.platform == DownloadFormat::Moodle && !self.by_participant.0.is_empty());
        let key = if is_apart { format!("/{}", owner.id) } else { owner.id.clone() };
        let person = self.by_hand_in.only(&key).unwrap_or_else(|| self.add(&owner.id, &owner.name, ""));
        self.by_hand_in.add(key, person);
        person
    }

    /// Records that `person` is the one who is called `id` on `platform`.
    pub fn name_on(&mut self, person: usize, platform: DownloadFormat, id: &str, name: &str) {
        let student = &mut self.all[person].student;
        if student.platform_ids.is_empty() {
            id.clone_into(&mut student.id);
        }
        if student.name.is_empty() {
            name.clone_into(&mut student.name);
        }
        student.platform_ids.entry(platform).or_insert_with(|| id.to_owned());
        if student.id == id && !self.by_hand_in.0.contains_key(id) {
            self.by_hand_in.add(id.to_owned(), person);
        }
    }

    /// One of Gradescope's submitters. They log in by email, and may have typed their id themselves.
    pub fn submitter(&mut self, submitter: &Submitter, submission: &str) -> usize {
        let [name, sid, email] = [&submitter.name, &submitter.sid, &submitter.email]
            .map(|field| field.as_deref().unwrap_or_default());
        let holder = self
            .by_main_id
            .only(&id_key(sid))
            .or_else(|| self.by_any_id.only(&id_key(sid)))
            .or_else(|| self.by_hand_in.only(sid));
        let by_sid = holder.filter(|&person| {
            let known = &self.all[person].student;
            !emails_differ(&known.email, email) || name_key(name) == name_key(&known.name) && !name.is_empty()
        });
        let by_name = self.by_name.only(&name_key(name)).filter(|&person| {
            let person = &self.all[person];
            (sid.is_empty() || !person.has_listed_id()) && !emails_differ(&person.student.email, email)
        });
        let found = self.by_email.only(&id_key(email)).or(by_sid).or(by_name);
        let is_anothers = found.is_some() && holder.is_some() && holder != found;
        let id = [if is_anothers { "" } else { sid }, email, name, submission]
            .into_iter()
            .find(|id| !id.is_empty())
            .unwrap_or_default();
        let unnamed = || self.by_hand_in.only(id).filter(|_| sid.is_empty() && email.is_empty());
        let person = found.or_else(unnamed).unwrap_or_else(|| self.add(id, name, email));
        self.name_on(person, DownloadFormat::Gradescope, id, name);
        if self.all[person].student.email.is_empty() {
            email.clone_into(&mut self.all[person].student.email);
        }
        person
    }
}

/// Moodle numbers groups apart from participants, so a number alone proves nothing.
fn is_participant(owner: &Owner, participant: &Participant, is_of_teams: bool) -> bool {
    if is_of_teams {
        // Before version 4.1 each member had a folder, named for the group and then for the member.
        let member = squashed(&owner.name).strip_prefix(&squashed(&participant.group)).map(str::to_owned);
        return member.is_some_and(|member| {
            !member.is_empty()
                && [&participant.name, &participant.title].iter().any(|name| squashed(name) == member)
        });
    }
    participant.name.is_empty()
        || shares_a_word(&owner.name, &participant.name)
        || squashed(&owner.name) == squashed(&participant.title)
}
