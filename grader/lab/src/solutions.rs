//! A lab's own solutions, and a student's solution to it.

use std::collections::BTreeMap;
use std::path::Path;

use parlab_base::error::{Error, Result};
use parlab_base::{files, format};

use crate::definition::Definition;
use crate::edit::{self, Edit};
use crate::helpers::{self, Wanted};
use crate::lab::Lab;
use crate::language::Language;
use crate::layout::{BASELINE, GROUPS, STUB};
use crate::submission::{Origin, Submission};
use crate::track::Track;

/// How many edits may lie on top of each other.
const MAX_EDITS: usize = 8;

/// A rung's name without its rank: `plain` for `01-plain`.
fn without_rank(name: &str) -> &str {
    name.split_once('-')
        .filter(|(rank, _)| rank.bytes().all(|byte| byte.is_ascii_digit()))
        .map_or(name, |(_, rest)| rest)
}

impl Lab {
    /// A student's files for this lab, which lie in `folder`. Of a track in several languages, the one that is begun counts.
    pub fn student_submission(&self, folder: &Path) -> Result<Submission> {
        let mut whole = Submission { origin: Origin::Student(folder.to_owned()), files: BTreeMap::new() };
        let read = |name: &str| {
            let path = folder.join(name);
            path.is_file().then(|| files::read_text(&path)).transpose()
        };
        for track in self.tracks() {
            let mut written = Vec::new();
            for language in Language::of_track(track) {
                let files = self.gather(track, language, &read)?;
                if files.contains_key(&language.main_file(track)) {
                    written.push(Submission { files, origin: whole.origin.clone() });
                }
            }
            if written.len() > 1 {
                let mut begun = Vec::new();
                for one in &written {
                    begun.extend((!self.is_stub(one, track)?).then(|| one.clone()));
                }
                if begun.len() > 1 {
                    let names: Vec<_> =
                        begun.iter().map(|one| one.language(track).main_file(track)).collect();
                    let cause = format!(
                        "{} each hold work for the {track} track; move all but one out of this folder",
                        format::listed(&names)
                    );
                    return Err(Error::in_file(&Path::new(".").join(folder), cause));
                }
                written.extend(begun);
            }
            whole.files.extend(
                written.pop().map_or_else(
                    || self.gather(track, self.own_language(track), &read),
                    |one| Ok(one.files),
                )?,
            );
        }
        Ok(whole)
    }

    /// Those files of `track` in `language` that `read` finds, with their helpers.
    fn gather(
        &self,
        track: Track,
        language: Language,
        read: &dyn Fn(&str) -> Result<Option<String>>,
    ) -> Result<BTreeMap<String, String>> {
        let named = |name: &String| Ok(read(name)?.map(|text| (name.clone(), text)));
        let listed = self.files(track, language);
        let mut files =
            listed.iter().filter_map(|name| named(name).transpose()).collect::<Result<Vec<_>>>()?;
        let find = |wanted: &Wanted| wanted.paths.iter().find_map(|path| named(path).transpose()).transpose();
        helpers::follow(track, language, &mut files, find)?;
        match helpers::excess(&files) {
            None => Ok(files.into_iter().collect()),
            Some(excess) => Err(Error::usage(format!(
                "the {track} track of {} has {excess}, which is the limit; join some files, or leave some out",
                self.name
            ))),
        }
    }

    /// What a student who has chosen `language` receives.
    pub fn stub(&self, language: Language) -> Result<Submission> {
        self.stub_in(|_| language)
    }

    fn stub_in(&self, language_of: impl Fn(Track) -> Language) -> Result<Submission> {
        let mut files = BTreeMap::new();
        for track in self.tracks() {
            let language = language_of(track);
            let read = |name: &str| match language.is_like_c() && name == language.main_file(track) {
                true => self.c_stub(track, language).map(Some),
                false => self.folder.text(&format!("{STUB}/{name}")),
            };
            files.extend(self.gather(track, language.on(track), &read)?);
        }
        Ok(Submission { origin: Origin::Shipped(STUB.to_owned()), files })
    }

    /// The files of the stubs in every language.
    pub fn all_stubs(&self) -> Result<BTreeMap<String, String>> {
        Language::CHOICES.into_iter().try_fold(BTreeMap::new(), |all, language| {
            Ok(all.into_iter().chain(self.stub(language)?.files).collect())
        })
    }

    /// The stub in the languages of `submission`.
    pub fn stub_like(&self, submission: &Submission) -> Result<Submission> {
        self.stub_in(|track| {
            if submission.files.is_empty() { self.own_language(track) } else { submission.language(track) }
        })
    }

    /// Whether `track` of `submission` is as it was handed out, comments aside.
    pub fn is_stub(&self, submission: &Submission, track: Track) -> Result<bool> {
        Ok(submission.same_code(&self.stub_like(submission)?, self, track))
    }

    /// The rungs of `track` in the lab's own language, lowest first. Speed is scored on these, whatever a student writes.
    pub fn ladder(&self, track: Track) -> Result<Vec<Submission>> {
        self.rungs_like(self.own_language(track), track)
    }

    /// The rungs of `track` that are built as `language` is.
    fn rungs_like(&self, language: Language, track: Track) -> Result<Vec<Submission>> {
        let is_alike = |rung: &Submission| rung.language(track).is_like_c() == language.is_like_c();
        Ok(self.rungs(track)?.into_iter().filter(is_alike).collect())
    }

    /// The plainest rung that is built and run as `work` is. Where that fails too, the fault is the machine's.
    pub fn control_for(&self, work: &Submission, track: Track) -> Result<Option<Submission>> {
        let mut rungs = self.rungs_like(work.language(track), track)?;
        if rungs.is_empty() {
            rungs = self.ladder(track)?;
        }
        Ok(rungs.into_iter().next())
    }

    /// The rungs of `track` in every language.
    pub fn rungs(&self, track: Track) -> Result<Vec<Submission>> {
        Ok(self.group("solution")?.into_iter().filter(|rung| rung.has(self, track)).collect())
    }

    /// Every solution in `solution`, `variants` or `mistakes`. Ranks sort before `reference`.
    pub fn group(&self, group: &str) -> Result<Vec<Submission>> {
        self.folder
            .folders(group)
            .iter()
            .map(|name| self.shipped_at(name, &format!("{group}/{name}"), 0))
            .collect()
    }

    /// One of the lab's own solutions. A rung may be named without its rank, and any solution with its folder.
    pub fn shipped(&self, name: &str) -> Result<Submission> {
        self.shipped_under(name, 0)
    }

    fn shipped_under(&self, name: &str, edits: usize) -> Result<Submission> {
        if name == BASELINE && !self.has_baseline() {
            return Err(Error::usage(format!("{} was handed out without its baseline", self.name)));
        }
        if let Some(stand_in) = self.baseline_stand_in().filter(|_| name == BASELINE) {
            return Ok(stand_in);
        }
        let baseline_file = Language::Rust.main_file(self.baseline_track());
        if let Definition::BuiltIn(problem) = &*self.problem
            && name == BASELINE
            && self.language_at(BASELINE, self.baseline_track()).is_none()
        {
            let files = [(baseline_file, problem.baseline_source().to_owned())].into();
            return Ok(Submission { origin: Origin::Shipped(name.to_owned()), files });
        }
        if name == STUB {
            return self.stub_in(|track| self.own_language(track));
        }
        if name == BASELINE {
            return self.shipped_at(name, name, edits);
        }
        let all: Vec<_> = GROUPS
            .iter()
            .flat_map(|group| {
                self.folder
                    .folders(group)
                    .into_iter()
                    .map(move |folder| (format!("{group}/{folder}"), folder))
            })
            .collect();
        let exact = all.iter().find(|(path, folder)| folder == name || path == name.trim_end_matches('/'));
        match exact.or_else(|| all.iter().find(|(_, folder)| without_rank(folder) == name)) {
            Some((path, folder)) => self.shipped_at(folder, path, edits),
            None => {
                let close =
                    parlab_reference::closest(name, all.iter().map(|(_, folder)| without_rank(folder)));
                let advice = close.map_or_else(
                    || format!("`parlab list {}` names them", format::shell_word(&self.argument)),
                    |meant| format!("did you mean `{meant}`?"),
                );
                Err(Error::usage(format!("{} has no solution `{name}`; {advice}", self.name)))
            }
        }
    }

    /// The language of the main file of `track` in the folder `path`, if that has one.
    pub fn language_at(&self, path: &str, track: Track) -> Option<Language> {
        Language::of_track(track)
            .into_iter()
            .find(|language| self.folder.has(&format!("{path}/{}", language.main_file(track))))
    }

    /// A folder holds only the files that it changes: a track that has one file inherits the rest.
    fn shipped_at(&self, name: &str, path: &str, edits: usize) -> Result<Submission> {
        let (base, changed) = self.edited(path, edits)?;
        let own_file = |file: &str| format!("{path}/{file}");
        let read =
            |file: &str| match self.folder.text(&own_file(file))?.or_else(|| base.files.get(file).cloned()) {
                None => self.inherited(file),
                found => Ok(found),
            };
        let mut files = BTreeMap::new();
        for track in self.tracks_at(path) {
            let inherited =
                if base.has(self, track) { base.language(track) } else { self.own_language(track) };
            let language = self.language_at(path, track).unwrap_or(inherited);
            let gathered = self.gather(track, language, &read)?;
            if gathered.keys().any(|file| self.folder.has(&own_file(file)) || changed.contains(file)) {
                files.extend(gathered);
            }
        }
        Ok(Submission { origin: Origin::Shipped(name.to_owned()), files })
    }

    /// What the folder's `edit.toml` makes of the solution that it starts from, and the files that it changes.
    fn edited(&self, path: &str, edits: usize) -> Result<(Submission, Vec<String>)> {
        let path = format!("{path}/{}", edit::FILE);
        let Some(text) = self.folder.text(&path)? else {
            return Ok((Submission { origin: Origin::Shipped(path), files: BTreeMap::new() }, Vec::new()));
        };
        let path = Path::new(&self.argument).join(&path);
        let refuse = |cause: String| Error::in_file(&path, cause);
        let edit = Edit::parse(&path, &text)?;
        if edits == MAX_EDITS {
            return Err(refuse(format!("`from` leads in a circle, or through more than {MAX_EDITS} edits")));
        }
        let blame =
            |error: Error| if error.message.contains(edit::FILE) { error } else { refuse(error.message) };
        let mut base = self.shipped_under(&edit.from, edits + 1).map_err(blame)?;
        let mut changed = edit.apply(&mut base.files).map_err(|stale| refuse(stale.message))?;
        if let Some(language) = edit.language {
            for track in [Track::Cpu, Track::Mpi] {
                let old = base.language(track).main_file(track);
                if let Some(text) = base.files.remove(&old) {
                    base.files.insert(language.main_file(track), text);
                    changed.push(language.main_file(track));
                }
            }
        }
        Ok((base, changed))
    }

    /// A file that a solution does not change: the base rung's if the lab names one that has it, or else the stub's.
    fn inherited(&self, file: &str) -> Result<Option<String>> {
        if let Some(rung) = &self.manifest.base_rung {
            let rungs = self.folder.folders("solution");
            if !rungs.contains(rung) {
                let advice = format::suggestion(rung, &rungs);
                return Err(Error::usage(format!(
                    "{}: `base_rung` is {rung}, which is no rung; {advice}",
                    self.name
                )));
            }
            if let Some(text) = self.folder.text(&format!("solution/{rung}/{file}"))? {
                return Ok(Some(text));
            }
        }
        self.folder.text(&format!("{STUB}/{file}"))
    }
}
