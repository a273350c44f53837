//! What students are told of each diagnosis.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use parlab_lab::Lab;
use parlab_lab::manifest::Explanation;
use parlab_report::{Cause, Diagnosis};

static OF_KIT: LazyLock<BTreeMap<Diagnosis, Explanation>> = LazyLock::new(|| {
    toml::from_str(concat!(include_str!("causes.toml"), include_str!("mpi_causes.toml"))).unwrap_or_default()
});

/// In place of those, for C, C++ and CUDA C++.
static FOR_C: LazyLock<BTreeMap<Diagnosis, Explanation>> =
    LazyLock::new(|| toml::from_str(include_str!("c_causes.toml")).unwrap_or_default());

/// The lab's own words for a diagnosis, or else those that suit every lab.
pub fn explanation<'a>(lab: &'a Lab, diagnosis: &Diagnosis) -> Option<&'a Explanation> {
    lab.manifest
        .diagnoses
        .get(diagnosis.name())
        .or_else(|| FOR_C.get(diagnosis).filter(|_| lab.spoken.is_like_c()).or(OF_KIT.get(diagnosis)))
}

pub fn cause(lab: &Lab, diagnosis: &Diagnosis) -> Option<Cause> {
    let Explanation { cause, hints, .. } = explanation(lab, diagnosis)?;
    Some(Cause { diagnosis: diagnosis.clone(), cause: cause.clone(), hint: hints.first().cloned() })
}

/// A diagnosis, with what was seen that shows it.
#[derive(Debug, Clone)]
pub(super) struct Suspect {
    pub diagnosis: Diagnosis,
    /// Whole sentences.
    pub evidence: Vec<String>,
    /// Whether its hint is worth showing. It is not where something more exact has been said.
    pub is_hinted: bool,
}

impl Suspect {
    pub fn shown_by(diagnosis: Diagnosis, evidence: String) -> Self {
        Self { evidence: vec![evidence], ..diagnosis.into() }
    }

    pub fn in_words(&self, lab: &Lab) -> Option<Cause> {
        let Cause { diagnosis, cause, hint } = cause(lab, &self.diagnosis)?;
        let cause = [&[cause], self.evidence.as_slice()].concat().join(" ");
        Some(Cause { diagnosis, cause, hint: hint.filter(|_| self.is_hinted) })
    }
}

impl From<Diagnosis> for Suspect {
    fn from(diagnosis: Diagnosis) -> Self {
        Self { diagnosis, evidence: Vec::new(), is_hinted: true }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_kit_has_words_for_its_own_diagnoses_and_for_no_others() {
        // Files that cannot be told apart are explained by a message that names them.
        let explained = Diagnosis::OF_KIT.iter().filter(|&known| *known != Diagnosis::AmbiguousFiles);
        let worded = std::collections::BTreeSet::from_iter(OF_KIT.keys().chain(FOR_C.keys()));
        assert_eq!(Vec::from_iter(worded), Vec::from_iter(explained));
    }
}
