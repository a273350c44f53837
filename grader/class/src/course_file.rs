//! The course file: rubric, deadline, hidden cases and seed. `docs/instructor.md` describes every key.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use chrono::{DateTime, FixedOffset};
use parlab_base::error::Result;
use parlab_base::files::{self, Readers};
use parlab_base::toml_file::{self, TomlError};
use parlab_base::{format, hash};
use parlab_cluster::slurm;
use parlab_cuda::CardModel;
use parlab_lab::manifest::Case;
use parlab_lab::{Catalog, Folder, Lab, Language, Track};
use serde::Deserialize;
use toml::Spanned;

use crate::bounded::{Percent, Quantity};
use crate::moment::parse_zoned_time;
use crate::rubric::{self, RubricChanges};

/// Its name in a results folder.
pub const FILE: &str = "course.toml";
const FORMAT: u32 = 1;
const DEFAULT_SIMILAR_PERCENT: f64 = 80.0;

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Course {
    #[serde(rename = "format")]
    _format: u32,
    /// Without one, the results folder's own is used.
    pub seed: Option<u64>,
    /// The title of the gradebook's column.
    #[serde(rename = "assignment")]
    pub gradebook_title: Option<String>,
    pub out_of: Option<Quantity>,
    tracks: Option<Spanned<Vec<Track>>>,
    /// Those that work may be written in. Without the key, any may.
    languages: Option<Spanned<Vec<Language>>>,
    /// The card by whose estimated times the gpu track's speed is judged: a built-in one, or a file.
    estimate: Option<Spanned<String>>,
    #[serde(skip)]
    pub estimated_card: Option<CardModel>,
    pub due: Option<Due>,
    #[serde(default)]
    pub points: RubricChanges,
    #[serde(default)]
    pub late: LatePolicy,
    #[serde(default)]
    pub attempt: CountedAttempt,
    groups: Option<Spanned<GroupSource>>,
    #[serde(default, rename = "part")]
    pub parts: Vec<MarkedPart>,
    #[serde(default)]
    review: Review,
    #[serde(default)]
    hidden: Vec<Case>,
    #[serde(default)]
    pub students: BTreeMap<String, Exception>,
    #[serde(default)]
    pub moodle: WorksheetColumns,
    #[serde(default)]
    pub slurm: slurm::Settings,
    /// Where the files that it names lie.
    #[serde(skip)]
    folder: PathBuf,
}

/// A deadline, with its time zone.
#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(try_from = "toml::Value")]
pub struct Due(pub DateTime<FixedOffset>);

#[derive(Debug, thiserror::Error)]
#[error("a deadline needs a date, a time and an offset, as in 2030-01-31T23:59:00-05:00")]
pub struct InvalidDeadline;

impl TryFrom<toml::Value> for Due {
    type Error = InvalidDeadline;

    fn try_from(value: toml::Value) -> Result<Self, Self::Error> {
        let text = value.as_str().map(str::to_owned).or(value.as_datetime().map(ToString::to_string));
        let moment = text.as_deref().and_then(parse_zoned_time).map(Self);
        moment.ok_or(InvalidDeadline)
    }
}

#[derive(Debug, Clone, Copy, Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct LatePolicy {
    pub grace_minutes: Quantity,
    pub percent_per_day: Percent,
    pub most_percent: Option<Percent>,
    /// Whether Canvas takes a penalty of its own off a mark that it imports for late work.
    pub canvas_deducts: Option<bool>,
}

impl LatePolicy {
    pub fn penalty_percent(&self, days: u32) -> f64 {
        (f64::from(days) * self.percent_per_day.0).min(self.most_percent.map_or(100.0, |percent| percent.0))
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum CountedAttempt {
    #[default]
    Last,
    Best,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(
    untagged,
    expecting = "`groups` must be the heading of a roster's column, or a table such as { alpha = [\"501\", \"502\"] }, with each id in quotes"
)]
enum GroupSource {
    RosterColumn(String),
    Members(BTreeMap<String, Vec<String>>),
}

/// A part of the mark that a person gives, such as that for a report.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct MarkedPart {
    pub name: String,
    pub points: Quantity,
    /// A table of the marks, relative to the course file.
    pub file: PathBuf,
}

#[derive(Debug, Clone, Copy, Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct Review {
    similar_percent: Option<Percent>,
}

/// The headings of a Moodle worksheet, for a language whose own are not known.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct WorksheetColumns {
    pub grade_column: Option<String>,
    pub feedback_column: Option<String>,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Exception {
    pub due: Option<Due>,
    pub on_time: bool,
    take: Vec<String>,
}

/// Writes a course file with the lab's own rubric, for its owner's eyes only. Returns false if one is there.
pub fn write_new(path: &Path, lab: &Lab, seed: u64) -> Result<bool> {
    let example = lab.manifest.cases.iter().rfind(|case| case.file.is_none() && !case.large);
    let settings = example.map(|case| case.input.settings().0).unwrap_or_default();
    let input: Vec<_> = settings
        .iter()
        .map(|(name, value)| {
            format!("{name} = {}", serde_json::json!(value)).trim_end_matches(".0").to_owned()
        })
        .collect();
    let text = include_str!("course.toml")
        .replace("@LAB@", &lab.name)
        .replace("@SEED@", &seed.to_string())
        .replace("@POINTS@", &rubric::as_toml(lab))
        .replace("@INPUT@", &input.join(", "));
    let is_new = files::write_new_for(Readers::Owner, path, text)?;
    if is_new {
        // Some file systems cannot.
        let _ = fs::File::open(path).and_then(|file| file.sync_all());
    }
    Ok(is_new)
}

impl Course {
    pub fn languages(&self) -> Vec<Language> {
        self.languages.as_ref().map_or(Language::CHOICES.to_vec(), |languages| languages.get_ref().clone())
    }

    pub fn read(path: &Path, lab: &Lab) -> Result<Self> {
        let text = files::read_text(path)?;
        let folder = path.parent().unwrap_or(Path::new("")).to_owned();
        let mut course = Self { folder, ..toml_file::parse(path, &text, FORMAT)? };
        course.check(lab).map_err(|error| error.in_file(path, &text))?;
        let open = |name: &Spanned<String>| {
            let fault = |why: String| TomlError::new(name.span(), why).in_file(path, &text);
            if !lab.plan(Track::Gpu).is_ok_and(|plan| plan.timing.is_some()) {
                return Err(fault(format!("{} has no timed gpu track; leave this line out", lab.name)));
            } else if !parlab_lab::layout::is_plain_file_name(name.get_ref()) {
                return Err(fault("a card's file must lie beside this one".to_owned()));
            }
            parlab_engine::estimate::open_card(name.get_ref(), &course.folder)
                .map_err(|why| fault(why.message))
        };
        course.estimated_card = course.estimate.as_ref().map(open).transpose()?;
        Ok(course)
    }

    /// Without a file, the lab's own rubric holds.
    pub fn read_or_default(path: Option<&Path>, lab: &Lab) -> Result<Self> {
        path.map_or_else(|| Ok(Self::default()), |path| Self::read(path, lab))
    }

    fn check(&self, lab: &Lab) -> Result<(), TomlError> {
        if let Some(languages) = self.languages.as_ref().filter(|languages| languages.get_ref().is_empty()) {
            return Err(TomlError::new(languages.span(), "name a language, or leave this line out"));
        }
        if let Some(tracks) = &self.tracks {
            let unknown = tracks.get_ref().iter().find_map(|&track| lab.plan(track).err());
            let none = tracks.get_ref().is_empty().then(|| "name a track, or leave this line out".to_owned());
            unknown
                .map(|error| error.message)
                .or(none)
                .map_or(Ok(()), |why| Err(TomlError::new(tracks.span(), why)))?;
        }
        let mut members = BTreeSet::new();
        let twice = self
            .group_members()
            .into_iter()
            .flat_map(BTreeMap::values)
            .flatten()
            .find(|id| !members.insert(*id));
        if let Some((groups, id)) = self.groups.as_ref().zip(twice) {
            return Err(TomlError::new(
                groups.span(),
                format!("`{id}` is listed twice; a student is in one group"),
            ));
        }
        self.points.check(lab)?;
        lab.check_cases(&self.hidden, &Folder::Disk(self.folder.clone()))
    }

    /// The one track that was asked for, or else those that students were set.
    pub fn tracks_to_grade(&self, lab: &Lab, only: Option<Track>) -> Vec<Track> {
        let is_set = |track: &Track| self.tracks.as_ref().is_none_or(|set| set.get_ref().contains(track));
        only.map_or_else(|| lab.tracks().filter(is_set).collect(), |track| vec![track])
    }

    /// The heading of the roster's column of groups, if it names one.
    pub fn group_heading(&self) -> Option<&str> {
        match self.groups.as_ref()?.get_ref() {
            GroupSource::RosterColumn(heading) => Some(heading),
            GroupSource::Members(_) => None,
        }
    }

    /// The members of each group, if it lists them. An empty table says that there are no groups.
    pub fn group_members(&self) -> Option<&BTreeMap<String, Vec<String>>> {
        match self.groups.as_ref()?.get_ref() {
            GroupSource::RosterColumn(_) => None,
            GroupSource::Members(groups) => Some(groups),
        }
    }

    /// The assignment's title in a gradebook.
    pub fn title<'a>(&'a self, lab: &'a str) -> &'a str {
        self.gradebook_title.as_deref().unwrap_or(lab)
    }

    /// The path of a file that it names.
    pub fn beside(&self, file: &Path) -> PathBuf {
        self.folder.join(file)
    }

    pub fn similar_share(&self) -> f64 {
        self.review.similar_percent.map_or(DEFAULT_SIMILAR_PERCENT, |percent| percent.0) / 100.0
    }

    /// What its entries under `keys` say of lateness together. The first deadline among them counts.
    pub fn exception(&self, keys: &[&str]) -> Exception {
        let entries = || keys.iter().filter_map(|key| self.students.get(*key));
        let (due, on_time) = (entries().find_map(|entry| entry.due), entries().any(|entry| entry.on_time));
        Exception { due, on_time, ..Exception::default() }
    }

    /// Whether late work can cost anything by its time.
    pub fn charges_for_lateness(&self) -> bool {
        self.due.is_some() && self.late.percent_per_day.0 > 0.0
    }

    /// The files that the instructor has picked for a student.
    pub fn take(&self, id: &str) -> &[String] {
        self.students.get(id).map_or(&[], |exception| &exception.take)
    }

    /// The lab with the hidden cases in place of its own, if there are any.
    pub fn hidden_lab(&self, lab: &Lab) -> Option<Lab> {
        let mut hidden = (!self.hidden.is_empty()).then(|| lab.clone())?;
        hidden.manifest.cases.clone_from(&self.hidden);
        hidden
            .manifest
            .cases
            .iter_mut()
            .for_each(|case| case.folder = Some(Folder::Disk(self.folder.clone())));
        hidden.manifest.diverge_case = None;
        Some(hidden)
    }

    /// The files of hidden cases that lie beside the course file, relative to it.
    pub fn hidden_files(&self) -> Vec<PathBuf> {
        let named = self.hidden.iter().flat_map(Case::files).map(PathBuf::from);
        let named = named.chain(self.estimate.iter().map(|card| PathBuf::from(card.get_ref())));
        named.filter(|file| self.folder.join(file).is_file()).collect()
    }

    /// Changes with whatever here can change a verdict, and not with points, comments or layout.
    pub fn hidden_key(&self, catalog: Catalog) -> Result<String> {
        let describe = |case: &Case| {
            let folder = Folder::Disk(self.folder.clone());
            // A recipe may also name a file of the lab, whose own key covers it.
            let is_own = |file: &String| {
                folder.has(file) || case.file.as_ref().is_some_and(|own| own.get_ref() == file)
            };
            let files = case.files().into_iter().filter(is_own);
            let data = files.map(|file| catalog.case_file(&folder, &file).map(hash::sha256));
            let data = Some(data.collect::<Result<String>>()?).filter(|hashes| !hashes.is_empty());
            let settings: Vec<_> = case
                .input
                .settings()
                .0
                .iter()
                .map(|(name, value)| format!("{name}={}", serde_json::json!(value)))
                .collect();
            let precision = case.precision.map(|precision| precision.to_string());

            let rest = format!(
                "{} {} {} {}",
                precision.unwrap_or_default(),
                case.rounds,
                case.large,
                data.unwrap_or_default()
            );
            Ok(hash::key(&[case.name(), &format::listed(&settings), &rest]))
        };
        self.hidden.iter().map(describe).collect()
    }
}
