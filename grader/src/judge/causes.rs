//! What students are told of each diagnosis.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use crate::course::Assignment;
use crate::course::manifest::Diagnosis;
use crate::report::Cause;

static COMMON: LazyLock<BTreeMap<String, Diagnosis>> = LazyLock::new(|| {
    toml::from_str(concat!(include_str!("causes.toml"), include_str!("mpi_causes.toml"))).unwrap_or_default()
});

/// The lab's own words for a diagnosis, or else those that suit every lab.
pub fn diagnosis<'a>(assignment: &'a Assignment, name: &str) -> Option<&'a Diagnosis> {
    assignment.manifest.diagnoses.get(name).or_else(|| COMMON.get(name))
}

pub fn cause(assignment: &Assignment, name: &str) -> Option<Cause> {
    let Diagnosis { cause, hints } = diagnosis(assignment, name)?;
    Some(Cause { diagnosis: name.to_owned(), cause: cause.clone(), hint: hints.first().cloned() })
}
