//! The students that a results folder knows before a download is read. They settle what its names leave open.

use std::collections::{BTreeMap, BTreeSet};

use crate::attempt::Owner;
use crate::names::{id_key, name_key};
use crate::student::Student;

#[derive(Default)]
pub struct KnownStudents {
    /// Every id, email and name, as a key.
    keys: BTreeSet<String>,
    /// For the id of each hand-in, the ids of those whom it counts for.
    members: BTreeMap<String, BTreeSet<String>>,
}

impl KnownStudents {
    pub fn new(students: &[Student]) -> Self {
        let mut known = Self::default();
        for student in students {
            known.keys.extend(student.ids().map(id_key));
            known.keys.extend(
                [&student.name, &student.group]
                    .map(|name| name_key(name))
                    .into_iter()
                    .filter(|key| !key.is_empty()),
            );
            for attempt in &student.attempts {
                known
                    .members
                    .entry(attempt.owner.id.clone())
                    .or_default()
                    .extend(student.ids().map(str::to_owned));
            }
        }
        known
    }

    pub fn is_empty(&self) -> bool {
        self.keys.is_empty()
    }

    pub fn has(&self, id: &str) -> bool {
        self.keys.contains(&id_key(id)) || self.keys.contains(&name_key(id))
    }

    /// Each id under which the course file may choose this owner's files.
    pub fn ids_of<'a>(&'a self, owner: &'a Owner) -> BTreeSet<&'a str> {
        let submitters = owner.submitters.iter().flat_map(|one| [&one.sid, &one.email, &one.name]).flatten();
        let named = std::iter::once(&owner.id).chain(submitters);
        self.members.get(&owner.id).map_or_else(
            || named.map(String::as_str).collect(),
            |ids| ids.iter().map(String::as_str).collect(),
        )
    }
}
