//! Building a program in the cache, for `parlab cuda exec`. Only what has changed is compiled again.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use parlab_base::error::{OrMachine, Result};
use parlab_base::{files, hash, parallel};

use super::builder::{BuildLog, ProgramBuilder, publish};
use super::messages;
use super::request::Request;
use crate::cache::{self, LOG};

const OBJECT: &str = "object.o";
/// The files that an object was made from, a line each, after their hashes.
const SOURCES: &str = "sources";

impl ProgramBuilder<'_> {
    /// Returns the program too, if the build succeeded.
    pub fn build_in_cache(&self, request: &Request) -> Result<(BuildLog, Option<PathBuf>)> {
        self.check(request)?;
        let is_several = request.inputs.len() > 1;
        // nvcc's objects clash if they are relocatable and share a header's variables, so that is only its second try.
        let first =
            Request { relocatable: request.relocatable || is_several && !self.is_nvcc(), ..request.clone() };
        let mut built = self.build_once(&first)?;
        if is_several && !first.relocatable && messages::wants_relocation(&built.0.text) {
            built = self.build_once(&Request { relocatable: true, ..first })?;
        }
        cache::forget_oldest(&self.programs);
        Ok((built.0.finished(), built.1))
    }

    fn build_once(&self, request: &Request) -> Result<(BuildLog, Option<PathBuf>)> {
        let (compiled, runtime) = std::thread::scope(|scope| {
            let runtime = scope.spawn(|| self.card().is_none().then(|| self.runtime()).transpose());
            let compiled = parallel::in_parallel(&request.inputs, |input| self.object(request, input));
            (compiled, runtime.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
        });
        let (logs, objects): (Vec<_>, Vec<_>) = compiled.into_iter().collect::<Result<_>>()?;
        let log = logs.into_iter().fold(BuildLog::SILENT, BuildLog::and);
        if !log.succeeded {
            return Ok((log, None));
        }
        // A library in a folder of the user's may have changed.
        let is_own = |flag: &String| flag.starts_with("-L") || flag == "-Xlinker";
        let occasion = request.linker.iter().any(is_own).then(SystemTime::now);
        let stamps: Vec<_> = objects.iter().map(|object| (files::resolve(object), stamp(object))).collect();
        let folder = self
            .programs
            .join(format!("cuda-{}", hash::key(&[&format!("{:?}", (stamps, runtime?, request, occasion))])));
        let name = Path::new(request.inputs[0].file_stem().unwrap_or_default()).with_extension("out");
        let linked = entry(&folder, &name, |draft| self.link(request, &objects, &draft.join(&name)))?;
        let program = linked.succeeded.then(|| folder.join(name));
        Ok((log.and(linked), program))
    }

    fn object(&self, request: &Request, input: &Path) -> Result<(BuildLog, PathBuf)> {
        if request.language_of(input).is_none() {
            return Ok((BuildLog::SILENT, input.to_owned()));
        }
        let flags = Request { inputs: vec![input.to_owned()], linker: Vec::new(), ..request.clone() };
        let setting = (
            &self.compiler,
            &self.headers,
            self.card(),
            std::env::current_dir().ok(),
            env!("CARGO_PKG_VERSION"),
        );
        let folder =
            self.programs.join(format!("cuda-{}", hash::key(&[&format!("{:?}", (&flags, setting))])));
        let listed = fs::read_to_string(folder.join(SOURCES)).unwrap_or_default();
        let paths = || listed.lines().filter_map(|line| Some(Path::new(line.split_once(' ')?.1)));
        if listed.is_empty() || list_of(paths(), SystemTime::now()) != listed {
            let _ = fs::remove_dir_all(&folder);
        }
        let log = entry(&folder, OBJECT.as_ref(), |draft| {
            let (rules, started) = (self.new_folder()?.join("rules"), SystemTime::now());
            let listing = ["-MD".to_owned(), "-MF".to_owned(), rules.to_string_lossy().into_owned()];
            let log = self.compile(&flags, input, &draft.join(OBJECT), &listing)?;
            let (libraries, prerequisites) =
                (self.library_folders(), prerequisites(&fs::read_to_string(rules).unwrap_or_default()));
            let is_users = |path: &&PathBuf| {
                parlab_cudart::users_file(&path.to_string_lossy(), &files::resolve(".".as_ref()), &libraries)
                    .is_some()
            };
            let sources = prerequisites.iter().filter(is_users).map(PathBuf::as_path).chain([input]);
            files::write(&draft.join(SOURCES), list_of(sources, started)).map(|()| log)
        })?;
        Ok((log, folder.join(OBJECT)))
    }
}

/// The log of the entry in `folder`, which `make` fills unless it holds `product`. A failure is not kept.
fn entry(folder: &Path, product: &Path, make: impl FnOnce(&Path) -> Result<BuildLog>) -> Result<BuildLog> {
    if let Some(text) = fs::read_to_string(folder.join(LOG)).ok().filter(|_| folder.join(product).is_file()) {
        // The cache forgets what has gone unused longest.
        let _ = fs::File::open(folder).and_then(|folder| folder.set_modified(SystemTime::now()));
        return Ok(BuildLog { succeeded: true, text });
    }
    let _ = fs::remove_dir_all(folder);
    let mut log = BuildLog::SILENT;
    publish(folder, |draft| {
        log = make(draft)?;
        fs::write(draft.join(LOG), &log.text).or_machine("write to the cache").map(|()| log.succeeded)
    })?;
    Ok(log)
}

fn stamp(file: &Path) -> Option<(u64, SystemTime)> {
    let about = fs::metadata(file).ok()?;
    Some((about.len(), about.modified().ok()?))
}

/// A file that was saved after the compiler `started` gets no hash, since the compiler may have read the old one.
fn list_of<'a>(paths: impl Iterator<Item = &'a Path>, started: SystemTime) -> String {
    let line = |path: &Path| {
        let is_newer = stamp(path).is_some_and(|(_, saved)| (started..SystemTime::now()).contains(&saved));
        let hash = fs::read(path).ok().filter(|_| !is_newer).map_or("unknown".to_owned(), hash::sha256);
        format!("{hash} {}\n", path.display())
    };
    paths.map(line).collect()
}

/// The files after the colon of a Makefile's rule.
fn prerequisites(rule: &str) -> Vec<PathBuf> {
    let list = rule.split_once(": ").map_or("", |(_, list)| list).replace("\\\n", " ").replace("\\ ", "\0");
    list.split_whitespace()
        .map(|path| path.replace('\0', " ").replace("\\#", "#").replace("$$", "$").into())
        .collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_rule_gives_its_files_with_their_spaces() {
        let files = super::prerequisites("a.o : my\\ a.cu \\\n    /usr/include/b.h\n");
        assert_eq!(files, ["my a.cu", "/usr/include/b.h"].map(std::path::PathBuf::from));
    }
}
