//! Everyone's marks. This is also `class.json`.

use std::collections::BTreeSet;
use std::fmt;

use parlab_base::error::Exit;
use parlab_base::layer::Layer;
use parlab_lab::Track;
use parlab_report::{Diagnosis, Score, SpeedSummary, Verdict};
use serde::{Serialize, Serializer};

use crate::decisions::Decision;
use crate::evidence::{Absence, Basis, Hold, Mark};
use crate::lateness::Lateness;
use crate::student::Student;

#[derive(Debug, Clone, Default, Serialize)]
pub struct Marks {
    pub format: u32,
    pub lab: String,
    pub tracks: Vec<Track>,
    pub out_of: f64,
    /// Parts of the rubric that could be judged for nobody, and so count for nobody.
    pub left_out: Vec<OmittedPart>,
    /// The layers that were in force for every result.
    pub confinement: Vec<Layer>,
    pub machines: BTreeSet<String>,
    pub notices: Vec<String>,
    /// What keeps work from its student, or a mark from a gradebook.
    pub problems: Vec<String>,
    pub students: Vec<StudentMarks>,
}

#[derive(Debug, Clone, Serialize)]
pub struct OmittedPart {
    pub track: Track,
    pub part: String,
    pub reason: String,
}

#[derive(Debug, Clone, Serialize)]
pub struct StudentMarks {
    #[serde(flatten, serialize_with = "details")]
    pub student: Student,
    pub pseudonym: String,
    #[serde(flatten)]
    pub lateness: Lateness,
    #[serde(flatten, serialize_with = "with_reasons")]
    pub mark: Mark,
    /// How the mark was reached.
    pub steps: Vec<Step>,
    pub tracks: Vec<TrackMarks>,
    pub parts: Vec<PartMarks>,
    pub attempts: Vec<AttemptMarks>,
    pub decisions: Vec<Decision>,
    /// What people have written for the student.
    pub comments: Vec<String>,
    pub notes: Vec<String>,
    /// The paths of the student's page, and of the instructor's page on them.
    pub feedback: String,
    pub review: String,
    #[serde(skip)]
    pub total: Total,
}

/// A mark's last steps, so that it can be worked out for another penalty.
#[derive(Debug, Clone, Copy, Default)]
pub struct Total {
    /// `None` if a person has set the mark, from which lateness takes nothing.
    pub before_lateness: Option<f64>,
    pub adjustment: f64,
    pub out_of: f64,
    /// Whether Canvas has the work that counts as late.
    pub is_late_on_canvas: bool,
}

#[derive(Debug, Clone, Serialize)]
pub struct Step {
    pub step: String,
    /// `None` where it is not known.
    pub points: Option<f64>,
    pub out_of: f64,
}

/// One track, for the instructor: its message may tell of a hidden case.
#[derive(Debug, Clone, Serialize)]
pub struct TrackMarks {
    pub track: Track,
    pub verdict: Verdict,
    pub diagnosis: Option<Diagnosis>,
    pub message: String,
    pub score: Score,
    pub speed: Option<SpeedSummary>,
    pub share_of_reference: Option<f64>,
    /// Reasons for a person to look. They never change a mark.
    pub flags: Vec<Flag>,
    /// The paths of the graded files' folder and of the whole result.
    pub sources: Option<String>,
    pub result: Option<String>,
    #[serde(skip)]
    pub work: Option<String>,
    /// The key of the attempt that it comes from. The members of a group share it.
    #[serde(skip)]
    pub attempt: String,
    #[serde(skip)]
    pub standing: Standing,
}

/// What a track's points rest on.
#[derive(Debug, Clone)]
pub enum Standing {
    Judged,
    Absent(Absence),
    /// A person gave these points.
    Decided(f64),
    Held(Hold),
}

/// A part that a person marks.
#[derive(Debug, Clone, Serialize)]
pub struct PartMarks {
    pub name: String,
    #[serde(serialize_with = "known")]
    pub earned: Result<f64, Hold>,
    pub possible: f64,
    pub comment: String,
}

#[derive(Debug, Clone, Serialize)]
pub struct AttemptMarks {
    /// From 1, oldest first.
    pub number: usize,
    pub submitted: Option<String>,
    #[serde(flatten)]
    pub lateness: Lateness,
    /// What its tracks earn on the mark's scale, less its lateness.
    pub mark: Mark,
    pub counts: bool,
    /// Whether it earns less than an earlier attempt.
    pub lowered: bool,
    #[serde(skip)]
    pub tracks: Vec<TrackMarks>,
}

#[derive(Debug, Clone, Serialize)]
pub struct Flag {
    pub kind: FlagKind,
    /// The other student's id, or the rung's name.
    pub other: Option<String>,
    pub share: Option<f64>,
    pub text: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum FlagKind {
    LikeClassmate,
    LikeRung,
    TooFast,
}

pub fn details<S: Serializer>(student: &Student, serializer: S) -> Result<S::Ok, S::Error> {
    let Student { id, name, email, section, group, .. } = student;
    serializer.collect_map([
        ("id", id),
        ("name", name),
        ("email", email),
        ("section", section),
        ("group", group),
    ])
}

/// `mark`, and as `no_mark` and `excused` why it is empty.
pub fn with_reasons<S: Serializer>(mark: &Mark, serializer: S) -> Result<S::Ok, S::Error> {
    serde_json::json!({ "mark": mark, "no_mark": mark.holds(), "excused": mark.is_excused() })
        .serialize(serializer)
}

fn known<S: Serializer>(points: &Result<f64, Hold>, serializer: S) -> Result<S::Ok, S::Error> {
    points.as_ref().ok().serialize(serializer)
}

impl fmt::Display for OmittedPart {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            formatter,
            "The {} track's points for {} are left out for everyone: {}.",
            self.track, self.part, self.reason
        )
    }
}

impl Marks {
    /// A success only if every student has a mark, and every mark can reach its gradebook.
    pub fn exit(&self) -> Exit {
        let holds = self.students.iter().flat_map(|row| row.mark.holds()).map(Hold::exit);
        holds.chain(self.problems.iter().map(|_| Exit::FellShort)).max().unwrap_or(Exit::Passed)
    }
}

impl StudentMarks {
    pub fn label(&self) -> String {
        self.student.label()
    }

    /// The mark, if lateness cost this much.
    pub fn with_penalty(&self, percent: f64) -> Mark {
        self.mark.clone().map(|mark| self.total.with_penalty(percent).unwrap_or(mark))
    }
}

impl Total {
    pub fn with_penalty(&self, percent: f64) -> Option<f64> {
        Some((self.before_lateness? * (1.0 - percent / 100.0) + self.adjustment).clamp(0.0, self.out_of))
    }
}

impl TrackMarks {
    pub fn basis(&self) -> Basis<'_> {
        match &self.standing {
            Standing::Judged => Basis::Judged { name: self.track.name(), score: &self.score },
            Standing::Absent(absence) => Basis::Absent(absence),
            Standing::Decided(points) => Basis::Given(*points),
            Standing::Held(hold) => Basis::Unknown(hold),
        }
    }

    /// `None` if they are not known.
    pub fn points(&self) -> Option<f64> {
        Mark::sum([self.basis()]).value()
    }
}

impl PartMarks {
    pub fn basis(&self) -> Basis<'_> {
        self.earned.as_ref().map_or_else(Basis::Unknown, |&points| Basis::Given(points))
    }
}
