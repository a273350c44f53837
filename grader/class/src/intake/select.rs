//! Decides which of a student's files is each file of the lab. Where two could be, it says so and takes neither.

use std::collections::BTreeMap;

use parlab_base::error::{Error, Result};
use parlab_base::format;
use parlab_lab::c::HEADER;
use parlab_lab::helpers::{self, Wanted};
use parlab_lab::{KERNEL_FILE, Lab, Language, Track};

use super::unpack::{SourceFile, UnpackedFiles};
use crate::attempt::TrackWork;
use crate::evidence::Absence;

const NAMED_CANDIDATES: usize = 6;
/// A file in one of these languages is taken for a solution that parlab cannot run.
const COMPILED_LANGUAGES: [&str; 16] = [
    "c", "cc", "cpp", "cxx", "cu", "cl", "hip", "f", "f90", "f95", "go", "java", "cs", "zig", "chpl", "swift",
];
/// One in these is, only if it names the lab's function: students plot with them too.
const OTHER_LANGUAGES: [&str; 10] = ["rs", "h", "hpp", "cuh", "py", "jl", "m", "r", "js", "ipynb"];

/// One track's files by the lab's names.
pub struct SelectedFiles {
    pub files: BTreeMap<String, String>,
    /// They are the stub's, as it was handed out.
    pub is_stub: bool,
    /// A sentence on a file that may be the work instead, or a part of it.
    pub passed_over: Option<String>,
}

pub struct FileSelector<'a> {
    pub lab: &'a Lab,
    /// Those of every language, by their names.
    stubs: BTreeMap<String, String>,
    /// Those that the course takes.
    languages: Vec<Language>,
    other_labs: Vec<String>,
    /// The functions of those labs, apart from this lab's.
    other_functions: Vec<String>,
}

/// The name that a file had before platforms, browsers and editors added to it: `cpu.rs` for `CPU (1)-2.rs.txt`.
fn original_name(path: &str) -> String {
    let name = path.rsplit('/').next().unwrap_or(path).to_lowercase();
    let parts: Vec<&str> = name.split('.').map(without_copy_marks).collect();
    let name = match parts[..] {
        [ref source @ .., "txt"] if source.len() > 1 => source.join("."),
        _ => parts.join("."),
    };
    [".cc", ".cxx", ".c++"]
        .iter()
        .find_map(|ending| name.strip_suffix(ending))
        .map_or(name.clone(), |stem| format!("{stem}.cpp"))
}

fn without_copy_marks(mut part: &str) -> &str {
    loop {
        let bare = part.trim_end_matches(')').trim_end_matches(|c: char| c.is_ascii_digit());
        let numbered = bare.strip_suffix(['-', '(', ' ']).filter(|_| bare.len() < part.len());
        match numbered.or(part.strip_suffix(" copy")).map(|rest| rest.trim_end_matches([' ', '-'])) {
            Some(rest) if !rest.is_empty() => part = rest,
            _ => return part,
        }
    }
}

fn extension(name: &str) -> &str {
    name.rsplit_once('.').map_or("", |(_, extension)| extension)
}

/// With its last `/`.
fn folder_of(path: &str) -> &str {
    path.trim_end_matches(|c| c != '/')
}

fn is_main_file(file: &str, track: Track) -> bool {
    Language::of_track(track).iter().any(|language| language.main_file(track) == file)
}

/// Whether `text`, in C or a language like it, defines `function` as other than a kernel.
fn defines_on_host(function: &str, text: &str) -> bool {
    text.match_indices(function).any(|(at, _)| {
        let head = text[..at].rsplit([';', '}']).next().unwrap_or_default();
        let after = text[at + function.len()..].trim_start();
        let has_body =
            after.starts_with('(') && after.find(['{', ';']).is_some_and(|end| after[end..].starts_with('{'));
        has_body
            && head.trim_end().ends_with("void")
            && !head
                .lines()
                .rev()
                .take(2)
                .any(|line| line.contains("__global__") && !line.trim_start().starts_with("//"))
    })
}

fn same_words(a: &str, b: &str) -> bool {
    a.split_whitespace().eq(b.split_whitespace())
}

/// Keeps those that pass `test`, unless none does.
fn prefer<T>(candidates: &mut Vec<T>, test: impl Fn(&T) -> bool) {
    if candidates.iter().any(&test) {
        candidates.retain(test);
    }
}

impl<'a> FileSelector<'a> {
    pub fn new(lab: &'a Lab, languages: &[Language]) -> Result<Self> {
        let other_labs: Vec<_> = lab.catalog.names().into_iter().filter(|name| *name != lab.name).collect();
        let function = |lab: &Lab| lab.problem.signature().function.clone();
        let others = other_labs.iter().filter_map(|name| lab.catalog.open(name).ok());
        let other_functions =
            others.map(|other| function(&other)).filter(|name| *name != function(lab)).collect();
        Ok(Self { lab, stubs: lab.all_stubs()?, languages: languages.to_vec(), other_labs, other_functions })
    }

    /// Whether a file of this name could be an answer.
    pub fn wants(&self, path: &str) -> bool {
        let name = original_name(path);
        let listed = self.lab.possible_files();
        listed
            .iter()
            .map(|file| extension(file))
            .chain(COMPILED_LANGUAGES)
            .chain(OTHER_LANGUAGES)
            .chain(helpers::EXTENSIONS)
            .any(|known| known.eq_ignore_ascii_case(extension(&name)))
    }

    /// The files of `track` by the lab's names, or why there are none. What a person should know goes into `notes`.
    pub fn track(
        &self,
        track: Track,
        unpacked: &UnpackedFiles,
        take: &[String],
        notes: &mut Vec<String>,
    ) -> Result<Result<SelectedFiles, TrackWork>> {
        self.lab.plan(track)?;
        let language = match self.language(track, &unpacked.sources, take) {
            Ok(language) => language,
            Err(lacking) => return Ok(Err(lacking)),
        };
        let listed = self.lab.files(track, language);
        let mut taken = Vec::new();
        for file in &listed {
            match self.candidates(file, track, &unpacked.sources, take)[..] {
                [] => {}
                [only] => {
                    if let Some(what) = self.no_solution(file, track, &only.text) {
                        let reason = format!("{} {what}.", only.path);
                        return Ok(Err(TrackWork::Unread { reason, is_ambiguous: false }));
                    }
                    if original_name(&only.path) != file.to_lowercase() {
                        notes.push(format!("{} was taken as {file}.", only.path));
                    }
                    taken.push((file.clone(), only));
                }
                ref several => return Ok(Err(ambiguous(file, several))),
            }
        }
        let listed_count = taken.len();
        if let Err(unread) = self.add_helpers(track, language, &mut taken, &unpacked.sources, take, notes) {
            return Ok(Err(unread));
        }
        let is_left =
            |source: &&SourceFile| taken[listed_count..].iter().all(|(_, helper)| helper.path != source.path);
        let left: Vec<_> = unpacked.sources.iter().filter(is_left).collect();
        let passed_over = taken[..listed_count]
            .iter()
            .find_map(|(file, source)| self.passed_over(file, track, source, &left, take));
        let mut chosen: BTreeMap<_, _> =
            taken.iter().map(|(file, source)| (file.clone(), source.text.clone())).collect();
        // The stub's host code is ready, so a beginner may fairly hand in the kernel alone.
        let host = language.main_file(track);
        let has_only_kernel = chosen.contains_key(KERNEL_FILE) && !chosen.contains_key(&host);
        if let Some(text) = self.stubs.get(&host).filter(|_| has_only_kernel) {
            notes.push(format!("There is no {host}, so the stub's was used."));
            chosen.insert(host, text.clone());
        }
        // A helper that came with the stub need not be handed in.
        let mut whole = Vec::from_iter(chosen);
        let of_stub = |wanted: &Wanted| {
            let held = wanted.paths.iter().find_map(|path| self.stubs.get_key_value(path));
            Ok(held
                .filter(|(path, _)| !self.lab.possible_files().contains(path))
                .map(|(path, text)| (path.clone(), text.clone())))
        };
        helpers::follow::<_, Error>(track, language, &mut whole, of_stub)?;
        let chosen = BTreeMap::from_iter(whole);
        let lacking: Vec<&str> =
            listed.iter().filter(|file| !chosen.contains_key(*file)).map(String::as_str).collect();
        let is_stub = chosen.iter().all(|(file, text)| self.is_stub(file, text));
        if lacking.is_empty() && !is_stub {
            return Ok(Ok(SelectedFiles { files: chosen, is_stub, passed_over }));
        }
        let lacks = match lacking.is_empty() {
            true => format!("The files of the {track} track are the stub's."),
            false => format!("The submission has no {}.", lacking.join(" and no ")),
        };
        let partial = (!is_stub).then(|| format!("{lacks} It has the track's other files."));
        let elsewhere =
            unpacked.sources.iter().find(|source| self.may_be_work(source, track)).map(|source| {
                format!(
                    "{lacks} {} may be the work, in a language or a form that the lab does not take.",
                    source.path
                )
            });
        let nothing_else = unpacked.first_file.as_ref().filter(|_| !self.has_any_file(unpacked, take));
        let nothing_else =
            nothing_else.map(|file| format!("{lacks} Something else was handed in, such as {file}."));
        let doubts = unpacked.unopened.iter().cloned().chain(partial).chain(elsewhere).chain(nothing_else);
        Ok(match Absence::unless(doubts, &lacks) {
            Ok(_) if lacking.is_empty() => Ok(SelectedFiles { files: chosen, is_stub, passed_over }),
            Ok(absence) => Err(TrackWork::Missing(absence)),
            Err(hold) => Err(TrackWork::Unread { reason: hold.reason, is_ambiguous: false }),
        })
    }

    /// Adds the helpers of `files`, whose first says where the solution's folder is.
    fn add_helpers<'s>(
        &self,
        track: Track,
        language: Language,
        files: &mut Vec<(String, &'s SourceFile)>,
        sources: &'s [SourceFile],
        take: &[String],
        notes: &mut Vec<String>,
    ) -> Result<(), TrackWork> {
        let Some(&(_, main)) = files.first() else { return Ok(()) };
        let own: Vec<_> = sources.iter().filter(|source| !self.is_for_another_lab(&source.path)).collect();
        let find = |wanted: &Wanted| {
            let at = |path: &String| {
                sources.iter().find(|source| source.path == format!("{}{path}", folder_of(&main.path)))
            };
            if let Some(found) = wanted.paths.iter().find_map(|path| Some((path.clone(), at(path)?))) {
                return Ok(Some(found));
            }
            // A platform that takes files one by one drops their folders, and may add to their names.
            for path in &wanted.paths {
                let is_beside = |source: &&SourceFile| folder_of(&source.path) == folder_of(&main.path);
                let may_be = |source: &&SourceFile| {
                    original_name(&source.path) == original_name(path)
                        && (is_beside(source) || !wanted.is_optional && !path.ends_with("/mod.rs"))
                };
                let mut found: Vec<_> = own.iter().copied().filter(may_be).collect();
                prefer(&mut found, |source| take.contains(&source.path));
                prefer(&mut found, is_beside);
                prefer(&mut found, |source| source.path.ends_with(path));
                found.dedup_by(|a, b| same_words(&a.text, &b.text));
                match found[..] {
                    [] => {}
                    [only] => {
                        notes.push(format!("{} was taken as {path}.", only.path));
                        return Ok(Some((path.clone(), only)));
                    }
                    _ => return Err(ambiguous(path, &found[..found.len().min(NAMED_CANDIDATES)])),
                }
            }
            Ok(None)
        };
        helpers::follow(track, language, files, find)?;
        helpers::excess(files).map_or(Ok(()), |excess| {
            Err(TrackWork::Unread { reason: format!("The {track} track has {excess}."), is_ambiguous: false })
        })
    }

    /// The language that `track` has been handed in in. Work that is begun goes before a stub.
    fn language(&self, track: Track, sources: &[SourceFile], take: &[String]) -> Result<Language, TrackWork> {
        let own = self.lab.own_language(track);
        let mut found = Vec::new();
        for language in Language::of_track(track) {
            // Beside Rust, a kernel alone will do, unless it is a part of a solution in CUDA C++.
            let is_alone = |file: &&String| {
                *file != KERNEL_FILE
                    || !self.candidates(&Language::Cuda.main_file(track), track, sources, take).iter().any(
                        |&host| {
                            let mut files = vec![(Language::Cuda.main_file(track), host)];
                            let _ = self.add_helpers(
                                track,
                                Language::Cuda,
                                &mut files,
                                sources,
                                take,
                                &mut Vec::new(),
                            );
                            files.iter().any(|(name, _)| name == KERNEL_FILE)
                        },
                    )
            };
            let files = self.lab.files(track, language);
            let telling = files
                .iter()
                .filter(|file| **file == language.main_file(track) || *file == KERNEL_FILE)
                .filter(is_alone);
            for file in telling {
                found.extend(
                    self.candidates(file, track, sources, take)
                        .into_iter()
                        .map(|source| (language, file.clone(), source)),
                );
            }
        }
        let is_taken = |language: Language| self.languages.iter().any(|chosen| chosen.on(track) == language);
        prefer(&mut found, |(.., source)| take.contains(&source.path));
        prefer(&mut found, |(_, file, source)| !self.is_stub(file, &source.text));
        prefer(&mut found, |(language, ..)| is_taken(*language));
        prefer(&mut found, |(_, file, source)| {
            original_name(&source.path) == *file
                && (*file != KERNEL_FILE || self.reads_like(file, track, &source.text))
        });
        let Some((language, file, first)) = found.first() else {
            let chosen = self.languages.first().map(|chosen| chosen.on(track));
            return Ok(chosen.filter(|_| !is_taken(own)).unwrap_or(own));
        };
        let rivals = found.iter().filter(|(other, other_file, source)| {
            other != language && !self.is_stub(other_file, &source.text)
        });
        let rivals: Vec<_> = [*first].into_iter().chain(rivals.map(|(.., source)| *source)).collect();
        if rivals.len() > 1 {
            return Err(ambiguous(&format!("the {track} track"), &rivals));
        }
        if !is_taken(*language) && !self.is_stub(file, &first.text) {
            let reason = format!(
                "{} is in {}, which the course file's `languages` leaves out.",
                first.path,
                language.words()
            );
            return Err(TrackWork::Unread { reason, is_ambiguous: false });
        }
        Ok(*language)
    }

    /// What a file with the right name is, if it is plainly no attempt at this lab.
    fn no_solution(&self, file: &str, track: Track, text: &str) -> Option<String> {
        let start = text.trim_start().get(..14).unwrap_or_default().to_lowercase();
        let is_other_format = ["<!doctype", "<html", "<?xml", "{\\rtf", "%pdf", "version https:"]
            .iter()
            .any(|sign| start.starts_with(sign));
        if is_other_format || text.matches('\0').count() > text.len() / 8 {
            return Some("is no source code in an encoding that parlab can tell".to_owned());
        }
        let openings = if extension(file) == "rs" { ["pub fn", "fn"] } else { ["void", "void"] };
        let other =
            self.other_functions.iter().find(|other| text.contains(&format!("{} {other}", openings[0])));
        let own = &self.lab.problem.signature().function;
        other
            .filter(|_| is_main_file(file, track) && !text.contains(&format!("{} {own}", openings[1])))
            .map(|other| format!("defines `{other}` and not `{own}`, so it is for another lab"))
    }

    /// A sentence on another of `sources` that defines what `file` does.
    fn passed_over(
        &self,
        file: &str,
        track: Track,
        chosen: &SourceFile,
        sources: &[&SourceFile],
        take: &[String],
    ) -> Option<String> {
        let mut others = sources
            .iter()
            .filter(|other| !same_words(&other.text, &chosen.text) && !self.is_for_another_lab(&other.path));
        others.find_map(|other| {
            let is_rival = extension(&original_name(&other.path)) == extension(file)
                && self.reads_like(file, track, &other.text)
                && !self.is_stub(file, &other.text)
                && !take.contains(&chosen.path);
            is_rival.then(|| format!("{} was graded, and {} could be {file} too.", chosen.path, other.path))
        })
    }

    /// Whether `sources` have a function of this lab's, and whether they have a main file with only another's.
    pub fn functions_in(&self, sources: &[SourceFile]) -> [bool; 2] {
        let own =
            ["fn", "void"].map(|opening| format!("{opening} {}", self.lab.problem.signature().function));
        let is_main = |source: &SourceFile| {
            self.lab.tracks().any(|track| is_main_file(&original_name(&source.path), track))
        };
        let has_own = sources.iter().any(|source| own.iter().any(|own| source.text.contains(own)));
        let has_any =
            |source: &SourceFile| ["pub fn ", "void "].iter().any(|opening| source.text.contains(opening));
        [has_own, !has_own && sources.iter().any(|source| is_main(source) && has_any(source))]
    }

    fn is_stub(&self, file: &str, text: &str) -> bool {
        self.stubs.get(file).is_some_and(|stub| same_words(stub, text))
    }

    /// Whether any file of any track is there.
    fn has_any_file(&self, unpacked: &UnpackedFiles, take: &[String]) -> bool {
        self.lab.tracks().any(|track| {
            let mut files =
                Language::of_track(track).into_iter().flat_map(|language| self.lab.files(track, language));
            files.any(|file| !self.candidates(&file, track, &unpacked.sources, take).is_empty())
        })
    }

    /// Whether `source` looks like a solution for `track`, though it is none of the lab's files.
    fn may_be_work(&self, source: &SourceFile, track: Track) -> bool {
        let name = original_name(&source.path);
        let text = &source.text;
        let is_for_gpu = ["cu", "cuh", "cl", "hip"].contains(&extension(&name))
            || ["__global__", "cuda", "Gpu"].iter().any(|sign| text.contains(sign));
        let function = &self.lab.problem.signature().function;
        // `parlab init` writes the last three.
        let given =
            self.lab.possible_files().into_iter().chain([HEADER, "tests.c", "tests.cpp"].map(str::to_owned));
        let is_listed =
            given.into_iter().any(|file| file.to_lowercase() == name) || source.path.contains(".parlab/");
        let is_solution = match extension(&name) {
            "rs" => text.contains("par_iter") || text.contains("par_chunks") || text.contains("thread::"),
            language => COMPILED_LANGUAGES.contains(&language) || text.contains(&format!("{function}(")),
        };
        let is_named_for_it = name.split('.').next() == Some(track.name());
        !is_listed
            && !self.is_for_another_lab(&source.path)
            && !self
                .lab
                .tracks()
                .any(|other| self.reads_like(&format!("{other}.{}", extension(&name)), other, text))
            && (is_named_for_it || is_solution && is_for_gpu == (track == Track::Gpu))
            && !(extension(&name) == extension(KERNEL_FILE) && self.is_stub(KERNEL_FILE, text))
    }

    fn candidates<'s>(
        &self,
        file: &str,
        track: Track,
        sources: &'s [SourceFile],
        take: &[String],
    ) -> Vec<&'s SourceFile> {
        // A file of kernels that was saved as gpu.cu is no solution by itself.
        let is_for_other_name = |text: &str| match file {
            KERNEL_FILE => false,
            _ => {
                extension(file) == "cu"
                    && !text.contains("<<<")
                    && !text.contains("cuda")
                    && !defines_on_host(&self.lab.problem.signature().function, text)
            }
        };
        let is_named = |source: &SourceFile| {
            original_name(&source.path) == file.to_lowercase() && !is_for_other_name(&source.text)
        };
        let has_its_content = |source: &SourceFile| {
            extension(&original_name(&source.path)) == extension(file)
                && self.reads_like(file, track, &source.text)
        };
        let mut found: Vec<_> =
            sources.iter().filter(|source| is_named(source) || has_its_content(source)).collect();
        prefer(&mut found, |source| take.contains(&source.path));
        let is_for_this_lab =
            |source: &SourceFile| take.contains(&source.path) || !self.is_for_another_lab(&source.path);
        prefer(&mut found, |source| is_for_this_lab(source));
        found.retain(|source| is_for_this_lab(source) || self.is_under_the_functions_name(&source.path));
        prefer(&mut found, |source| !self.is_stub(file, &source.text));
        prefer(&mut found, |source| is_named(source));
        prefer(&mut found, |source| has_its_content(source));
        let mut distinct: Vec<&SourceFile> = Vec::new();
        for source in found {
            if distinct.len() <= NAMED_CANDIDATES
                && !distinct.iter().any(|known| same_words(&known.text, &source.text))
            {
                distinct.push(source);
            }
        }
        distinct
    }

    /// The nearest folder above it that has a lab's name decides.
    fn is_for_another_lab(&self, path: &str) -> bool {
        let is_other = |folder: &str| self.other_labs.iter().any(|lab| lab == folder);
        path.rsplit('/')
            .skip(1)
            .find(|&folder| folder == self.lab.name || is_other(folder))
            .is_some_and(is_other)
    }

    /// A course's own `hw3` may ask for `matmul`. Students name a folder so, and know nothing of the built-in lab.
    fn is_under_the_functions_name(&self, path: &str) -> bool {
        let function = self.lab.problem.signature().function;
        self.lab.catalog.built_in(&self.lab.name).is_none()
            && path.split('/').any(|folder| folder == function)
    }

    /// Whether `text` defines what `file` is there to define.
    fn reads_like(&self, file: &str, track: Track, text: &str) -> bool {
        let function = self.lab.problem.signature().function;
        if file == KERNEL_FILE {
            return text.contains("__global__")
                && !(defines_on_host(&function, text) && text.contains("<<<"));
        }
        if extension(file) != "rs" {
            return is_main_file(file, track)
                && defines_on_host(&function, text)
                && (track != Track::Gpu || text.contains("<<<") || text.contains("cuda"));
        }
        let opening = format!("fn {function}");
        let mut after_name = text.split(&opening).skip(1).map(str::trim_start);
        let parameters =
            after_name.find(|rest| rest.starts_with(['(', '<'])).and_then(|rest| rest.split(')').next());
        file == Language::Rust.main_file(track)
            && parameters.is_some_and(|list| list.contains("Gpu") == (track == Track::Gpu))
    }
}

fn ambiguous(file: &str, candidates: &[&SourceFile]) -> TrackWork {
    let paths: Vec<_> = candidates.iter().map(|source| source.path.as_str()).collect();
    let reason = format!("{} differ, and each could be {file}. None was graded.", format::listed(&paths));
    TrackWork::Unread { reason, is_ambiguous: true }
}

#[cfg(test)]
mod tests {
    use super::original_name;

    #[test]
    fn copy_marks_are_not_part_of_a_name() {
        for renamed in
            ["cpu-2.rs", "a/CPU (1).rs", "cpu(3)-1.rs", "cpu.rs-1.txt", "cpu - Copy.rs", "cpu copy 2.rs"]
        {
            assert_eq!(original_name(renamed), "cpu.rs", "{renamed}");
        }
        assert_eq!(
            ["cpu2.rs", "cpu_old.rs", "-1.rs", "a.txt"].map(original_name),
            ["cpu2.rs", "cpu_old.rs", "-1.rs", "a.txt"]
        );
    }
}
