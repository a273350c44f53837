//! A track's rubric. `docs/rubric.md` says how each part is earned.

use parlab_base::format;
use serde::{Deserialize, Serialize};

/// The names of the parts that every rubric may have.
const PARTS: [&str; 4] = ["correct", "parallel", "speed", "counters"];

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(from = "Written")]
pub struct Points {
    pub correct: f64,
    pub parallel: f64,
    pub speed: f64,
    pub counters: f64,
    /// The most that a near miss earns, as a share of `correct` and of each group.
    pub partial_credit: f64,
    pub speed_scale: SpeedScale,
    /// Whether the points for `parallel` are a part of those for speed, and so left out where those are.
    pub parallel_with_speed: bool,
    /// If a course gives the points for speed by estimates, a hash of the figures of its card.
    #[serde(skip)]
    pub estimated_card: Option<String>,
    pub groups: Vec<CaseGroup>,
}

/// [`Points`] as `lab.toml` gives them.
#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
struct Written {
    correct: f64,
    parallel: Option<f64>,
    speed: f64,
    counters: f64,
    partial_credit: Option<f64>,
    speed_scale: Option<SpeedScale>,
    parallel_with_speed: bool,
    groups: Vec<CaseGroup>,
}

impl From<Written> for Points {
    fn from(written: Written) -> Self {
        let Written { correct, parallel, speed, counters, parallel_with_speed, groups, .. } = written;
        // A rubric that does not name `parallel` may be older than that key, and must give the marks that it gave.
        let (credit, scale) =
            if parallel.is_some() { (0.5, SpeedScale::Ladder) } else { (0.0, SpeedScale::Proportional) };
        Self {
            estimated_card: None,
            correct,
            parallel: parallel.unwrap_or(0.0),
            speed,
            counters,
            partial_credit: written.partial_credit.unwrap_or(credit),
            speed_scale: written.speed_scale.unwrap_or(scale),
            parallel_with_speed,
            groups,
        }
    }
}

/// How a speed short of par's turns into points.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum SpeedScale {
    #[default]
    Proportional,
    /// From nothing at the first rung's speed, with as much for each doubling.
    Ladder,
}

/// Cases that have points of their own.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CaseGroup {
    pub name: String,
    pub cases: Vec<String>,
    pub points: f64,
}

impl Points {
    pub fn total(&self) -> f64 {
        let of_groups: f64 = self.groups.iter().map(|group| group.points).sum();
        self.correct + self.parallel + self.speed + self.counters + of_groups
    }

    /// Whether work that fails can earn any.
    pub fn credits_failing_work(&self) -> bool {
        self.partial_credit > 0.0 || !self.groups.is_empty()
    }

    /// What is amiss in a rubric for these cases, if anything is.
    pub fn fault(&self, cases: &[&str]) -> Option<String> {
        if self.partial_credit > 1.0 {
            return Some("`partial_credit` is a share, from 0 to 1".to_owned());
        }
        self.groups.iter().enumerate().find_map(|(number, group)| {
            let name = group.name.as_str();
            let is_taken =
                PARTS.contains(&name) || self.groups[..number].iter().any(|other| other.name == name);
            if is_taken || !crate::layout::is_plain_name(name) {
                return Some(format!(
                    "the group `{name}` needs a name of its own, of letters, digits, `-` and `_`"
                ));
            }
            if group.cases.is_empty() || !(0.0..=1e6).contains(&group.points) {
                return Some(format!("the group `{name}` needs a case, and from 0 to 1e6 points"));
            }
            let unknown = group.cases.iter().find(|case| !cases.contains(&case.as_str()))?;
            Some(format!(
                "the group `{name}` names `{unknown}`, which is no case; {}",
                format::suggestion(unknown, cases)
            ))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_rubric_that_names_parallel_gets_the_later_defaults() {
        let read = |keys| {
            toml::from_str(keys).map(|points: Points| (points.partial_credit, points.speed_scale)).unwrap()
        };
        assert_eq!(read("correct = 30\nspeed = 20"), (0.0, SpeedScale::Proportional));
        assert_eq!(read("correct = 30\nparallel = 0"), (0.5, SpeedScale::Ladder));
        assert_eq!(read("parallel = 5\npartial_credit = 0"), (0.0, SpeedScale::Ladder));
    }

    #[test]
    fn a_group_needs_a_name_of_its_own_and_cases_that_exist() {
        let fault = |groups: &str| {
            toml::from_str::<Points>(&format!("groups = [{groups}]")).unwrap().fault(&["one-row", "wide"])
        };
        let group = |name: &str, case: &str, points: &str| {
            format!("{{ name = '{name}', cases = [{case}], points = {points} }}")
        };
        assert_eq!(fault(&group("rim", "'one-row', 'wide'", "2.5")), None);
        assert!(fault(&group("rim", "'one-rwo'", "1")).unwrap().ends_with("did you mean `one-row`?"));
        let twice = [group("rim", "'wide'", "1"), group("rim", "'wide'", "1")].join(",");
        for faulty in
            [group("speed", "'wide'", "1"), group("rim", "", "1"), group("rim", "'wide'", "nan"), twice]
        {
            assert!(fault(&faulty).is_some(), "{faulty}");
        }
    }
}
