//! Decides which of a student's files is each file of the lab. Where two could be, it says so and takes neither.

use std::collections::BTreeMap;

use parlab_base::error::Result;
use parlab_base::format;
use parlab_lab::{KERNEL_FILE, Lab, Language, STUB, Submission, Track};
use parlab_report::{Diagnosis, Verdict};

use super::unpack::{SourceFile, UnpackedFiles};
use crate::student::MissingWork;

const NAMED_CANDIDATES: usize = 6;

pub struct FileSelector<'a> {
    lab: &'a Lab,
    stub: Submission,
    other_labs: Vec<String>,
}

/// The name that a file had before platforms, browsers and editors added to it: `cpu.rs` for `CPU (1)-2.rs.txt`.
fn original_name(path: &str) -> String {
    let name = path.rsplit('/').next().unwrap_or(path).to_lowercase();
    let parts: Vec<&str> = name.split('.').map(without_copy_marks).collect();
    match parts[..] {
        [ref source @ .., "txt"] if source.len() > 1 => source.join("."),
        _ => parts.join("."),
    }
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

fn same_words(a: &str, b: &str) -> bool {
    a.split_whitespace().eq(b.split_whitespace())
}

/// Keeps those that pass `test`, unless none does.
fn prefer(candidates: &mut Vec<&SourceFile>, test: impl Fn(&SourceFile) -> bool) {
    if candidates.iter().any(|source| test(source)) {
        candidates.retain(|source| test(source));
    }
}

impl<'a> FileSelector<'a> {
    pub fn new(lab: &'a Lab) -> Result<Self> {
        let other_labs = lab.catalog.names().into_iter().filter(|name| *name != lab.name).collect();
        Ok(Self { lab, stub: lab.shipped(STUB)?, other_labs })
    }

    /// Whether a file of this name could be an answer.
    pub fn wants(&self, path: &str) -> bool {
        let name = original_name(path);
        self.lab.listed_files().any(|file| extension(file).eq_ignore_ascii_case(extension(&name)))
    }

    /// The files of `track` by the lab's names, or why there are none. What a person should know goes into `notes`.
    pub fn track(
        &self,
        track: Track,
        unpacked: &UnpackedFiles,
        take: &[String],
        notes: &mut Vec<String>,
    ) -> Result<Result<BTreeMap<String, String>, MissingWork>> {
        let listed = self.lab.plan(track)?.files.get_ref();
        let mut chosen = BTreeMap::new();
        for file in listed {
            match self.candidates(file, track, &unpacked.sources, take)[..] {
                [] => {}
                [only] => {
                    if original_name(&only.path) != file.to_lowercase() {
                        notes.push(format!("{} was taken as {file}.", only.path));
                    }
                    chosen.insert(file.clone(), only.text.clone());
                }
                ref several => return Ok(Err(ambiguous(file, several))),
            }
        }
        // The stub's host code is ready, so a beginner may fairly hand in the kernel alone.
        let host = Language::Rust.main_file(track);
        let has_only_kernel = chosen.contains_key(KERNEL_FILE) && !chosen.contains_key(&host);
        if let Some(text) = self.stub.files.get(&host).filter(|_| has_only_kernel) {
            notes.push(format!("There is no {host}, so the stub's was used."));
            chosen.insert(host, text.clone());
        }
        let lacking: Vec<&str> =
            listed.iter().filter(|file| !chosen.contains_key(*file)).map(String::as_str).collect();
        if lacking.is_empty() {
            return Ok(Ok(chosen));
        }
        let verdict = if unpacked.over_limit { Verdict::OverLimit } else { Verdict::Missing };
        let message = format!("The submission has no {} that can be used.", lacking.join(" and no "));
        Ok(Err(MissingWork { verdict, diagnosis: None, message }))
    }

    fn candidates<'s>(
        &self,
        file: &str,
        track: Track,
        sources: &'s [SourceFile],
        take: &[String],
    ) -> Vec<&'s SourceFile> {
        let is_named = |source: &SourceFile| original_name(&source.path) == file.to_lowercase();
        let has_its_content = |source: &SourceFile| {
            extension(&original_name(&source.path)) == extension(file)
                && self.reads_like(file, track, &source.text)
        };
        let is_stub = |source: &SourceFile| {
            self.stub.files.get(file).is_some_and(|stub| same_words(stub, &source.text))
        };
        let mut found: Vec<_> =
            sources.iter().filter(|source| is_named(source) || has_its_content(source)).collect();
        prefer(&mut found, |source| take.contains(&source.path));
        found.retain(|source| take.contains(&source.path) || !self.is_for_another_lab(&source.path));
        prefer(&mut found, |source| !is_stub(source));
        prefer(&mut found, is_named);
        prefer(&mut found, has_its_content);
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

    /// Whether `text` defines what `file` is there to define.
    fn reads_like(&self, file: &str, track: Track, text: &str) -> bool {
        if file == KERNEL_FILE {
            return text.contains("__global__");
        }
        let opening = format!("fn {}(", self.lab.problem.signature().function);
        let parameters = text.split_once(&opening).map(|(_, rest)| rest.split(')').next().unwrap_or(rest));
        file == Language::Rust.main_file(track)
            && parameters.is_some_and(|list| list.contains("Gpu") == (track == Track::Gpu))
    }
}

fn ambiguous(file: &str, candidates: &[&SourceFile]) -> MissingWork {
    let paths: Vec<_> = candidates.iter().map(|source| source.path.as_str()).collect();
    let message = format!("{} differ, and each could be {file}. None was graded.", format::listed(&paths));
    MissingWork { verdict: Verdict::Skipped, diagnosis: Some(Diagnosis::AmbiguousFiles), message }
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
