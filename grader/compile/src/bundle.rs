//! A bundle: labs, sources and built programs in one zip file, for a machine without Rust.
//!
//! It is a build product of one release, and no other release reads it.

use std::collections::BTreeMap;
use std::fs;
use std::io::Read;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use parlab_base::error::{Error, OrMachine, Result};
use parlab_base::{files, format, os, private};
use parlab_lab::{Catalog, Lab, Origin, Submission, Track, layout};
use parlab_report::{Build, CompilerMessage};
use serde::{Deserialize, Serialize};

use crate::rust::rustc::Rustc;
use crate::unit::{Built, Embedded, Unit, unit_key};

const FORMAT: u32 = 2;
/// As [`os::extensions`] names it.
pub const AVX512: &str = "avx512f";
pub(crate) const INDEX: &str = "bundle.json";
/// The folder of the labs. A handout's copy lies in [`layout::HANDED_OUT_LABS`] instead, by which it is known for one.
pub(crate) const LABS: &str = "labs";
/// The folder of a student's files.
pub(crate) const WORK: &str = "work";
const MAX_UNPACKED_BYTES: u64 = 4 << 30;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Index {
    pub format: u32,
    pub parlab: String,
    /// Its programs can talk only to a parlab that has the same.
    pub harness: String,
    /// Such as `x86_64-linux`.
    pub platform: String,
    pub target_cpu: String,
    pub extensions: Vec<String>,

    pub no_avx512: bool,
    pub labs: Vec<String>,
    /// The solution that `build` was asked for; `None` for a student's, which lies in [`WORK`].
    pub solution: Option<String>,
    /// The compiler's errors for each unit that has no program.
    pub errors: BTreeMap<String, Vec<CompilerMessage>>,
    /// The version of rustc.
    pub compiler: String,
}

/// Where a bundle holds the program of `unit`.
pub(crate) fn program_path(unit: &Unit) -> String {
    format!("programs/{}", unit_key(unit))
}

/// A bundle, unpacked for as long as this value lives.
#[derive(Debug)]
pub struct Bundle {
    folder: private::TempDir,
    pub(crate) index: Index,
    catalog: Catalog,
}

impl Bundle {
    pub fn open(path: &Path, cache: &Path, catalog: Catalog, embedded: Embedded) -> Result<Self> {
        let damaged = |cause: &dyn std::fmt::Display| {
            Error::in_file(
                path,
                format!("this is not a whole bundle ({cause}); make one with `parlab build`"),
            )
        };
        let mut archive = zip::ZipArchive::new(std::io::BufReader::new(files::open(path)?))
            .map_err(|error| damaged(&error))?;
        let index: serde_json::Value =
            serde_json::from_reader(archive.by_name(INDEX).map_err(|error| damaged(&error))?)
                .map_err(|error| damaged(&error))?;
        if index["format"] != FORMAT || index["harness"] != embedded.harness_key() {
            return Err(Error::in_file(
                path,
                "another release of parlab made this bundle; make it again with `parlab build`, or for a class with `parlab class build`",
            ));
        }
        let index: Index = serde_json::from_value(index).map_err(|error| damaged(&error))?;
        index.check_runs_here()?;

        // The temporary folder often forbids running programs, so try the cache first.
        let in_cache = fs::create_dir_all(cache).and_then(|()| private::temporary_folder_in(cache, ".tmp"));
        let folder = in_cache.or_else(|_| private::temporary_folder()).or_machine("unpack the bundle")?;
        let mut room = MAX_UNPACKED_BYTES;
        for number in 0..archive.len() {
            let mut entry = archive.by_index(number).map_err(|error| damaged(&error))?;
            let mut contents = Vec::new();
            let name = entry.enclosed_name().ok_or_else(|| damaged(&"a path leads outside it"))?;
            let size =
                entry.by_ref().take(room + 1).read_to_end(&mut contents).map_err(|error| damaged(&error))?;
            room = room.checked_sub(size as u64).ok_or_else(|| damaged(&"it unpacks to more than 4 GiB"))?;
            let target = folder.path().join(name);
            files::write(&target, contents)?;
            fs::set_permissions(&target, fs::Permissions::from_mode(0o755))
                .or_machine("unpack the bundle")?;
        }
        Ok(Self { folder, index, catalog })
    }

    pub fn compiler(&self) -> String {
        format!("{} for {}", self.index.compiler, self.index.target_cpu)
    }

    pub fn labs(&self) -> &[String] {
        &self.index.labs
    }

    /// Whether its programs leave unused the AVX-512 that this processor has.
    pub fn forgoes_avx512(&self) -> bool {
        self.index.no_avx512 && os::extensions().contains(&(AVX512, true))
    }

    /// A lab as it was when the bundle was built.
    pub fn lab(&self, argument: &str) -> Result<Lab> {
        let name = self.labs().iter().find(|name| Path::new(argument).ends_with(name));
        let name = name.ok_or_else(|| {
            Error::usage(format!(
                "the bundle holds no lab `{argument}`; {}",
                format::suggestion(argument, self.labs())
            ))
        })?;
        let [own, handed_out] =
            [LABS, layout::HANDED_OUT_LABS].map(|labs| self.folder.path().join(labs).join(name));
        let lab = self.catalog.open_path(if handed_out.is_dir() { &handed_out } else { &own })?;
        Ok(Lab { argument: name.clone(), ..lab })
    }

    /// The solution that the bundle was built for.
    pub fn submission(&self, lab: &Lab) -> Result<Submission> {
        if let Some(name) = &self.index.solution {
            return lab.shipped(name);
        }
        let submission = lab.student_submission(&self.folder.path().join(WORK).join(&lab.name))?;
        Ok(Submission { origin: Origin::Student(PathBuf::new()), ..submission })
    }

    pub(crate) fn find(&self, unit: &Unit) -> Result<Built> {
        let path = self.folder.path().join(program_path(unit));
        match self.index.errors.get(&unit_key(unit)) {
            Some(errors) => Ok(Built::Errors(errors.clone())),
            None if path.is_file() => Ok(Built::Program { path, warnings: Vec::new() }),
            None => Err(Error::usage(format!(
                "the bundle holds no program for this {}; run `parlab build` again with this solution, or with --all",
                unit.language.main_file(unit.track)
            ))),
        }
    }
}

impl Index {
    /// For programs that `rustc` builds, with no errors yet.
    pub(crate) fn new(rustc: &Rustc, labs: Vec<String>, solution: Option<String>) -> Result<Self> {
        Ok(Self {
            format: FORMAT,
            parlab: env!("CARGO_PKG_VERSION").to_owned(),
            harness: rustc.embedded.harness_key(),
            platform: os::platform(),
            target_cpu: rustc.target_cpu.clone(),
            extensions: rustc.extensions()?,
            no_avx512: rustc.no_avx512,
            labs,
            solution,
            errors: BTreeMap::new(),
            compiler: rustc.version()?,
        })
    }

    /// The other builds of a student's `unit` that go along with it. Those that stand in for a miscompiled one take
    /// time and room, so they go only with programs for AVX-512, for which rustc is known to miscompile plain loops.
    pub(crate) fn spares<'a>(&self, unit: &Unit<'a>) -> Vec<Unit<'a>> {
        let is_at_risk = unit.track != Track::Gpu
            && !unit.language.is_like_c()
            && self.extensions.iter().any(|name| name == AVX512);
        let builds = [Build::Checked, Build::NoAvx512]
            .into_iter()
            .filter(|_| is_at_risk)
            .chain(unit.sanitizers().iter().copied());
        builds
            .flat_map(|build| unit.built_as(build).parts())
            .chain(unit.needs_symbols.then(|| unit.with_symbols()))
            .collect()
    }

    pub(crate) fn to_json(&self) -> Result<Vec<u8>> {
        serde_json::to_vec_pretty(self).or_machine("write the bundle's index")
    }

    fn check_runs_here(&self) -> Result<()> {
        if self.platform != os::platform() {
            return Err(Error::machine(format!(
                "the bundle was built for {}, and this is {}; build it on a machine like this one",
                self.platform,
                os::platform()
            )));
        }
        match os::lacking_extension(&self.extensions) {
            Some(name) => Err(Error::machine(format!(
                "the bundle was built for {}, and this processor lacks {name}; run `parlab build` again with an older --target-cpu",
                self.target_cpu
            ))),
            None => Ok(()),
        }
    }
}
