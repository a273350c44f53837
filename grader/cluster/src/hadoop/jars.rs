//! The jars of Hadoop's own local runner, for a machine that has no Hadoop.
//!
//! They come through the user's Maven, so that its mirror settings apply.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use parlab_base::error::{Error, OrMachine, Result};
use parlab_base::{files, hash, os, private, terminal};

/// Names a folder of jars to use instead.
const FOLDER_VARIABLE: &str = "PARLAB_HADOOP_JARS";
const VERSION: &str = "3.5.0";
const PROJECT: &str = include_str!("pom.xml");

/// Each jar's SHA-256 and the name of its file.
fn pinned() -> impl Iterator<Item = (&'static str, &'static str)> {
    include_str!("jars.sha256").lines().filter_map(|line| line.split_once("  "))
}

/// The name of a jar that a folder lacks.
struct MissingJar(&'static str);

/// The jars in `folder`, in any version.
fn find(folder: &Path) -> Result<Vec<PathBuf>, MissingJar> {
    let names: Vec<_> =
        fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.file_name()).collect();
    let jar = |(_, file): (_, &'static str)| {
        let wanted = file.rsplit_once('-').map_or(file, |(name, _version)| name);
        let is_wanted = |name: &&std::ffi::OsString| {
            name.to_str().is_some_and(|name| name.starts_with(wanted) && name.ends_with(".jar"))
        };
        names.iter().filter(is_wanted).max().map(|name| folder.join(name)).ok_or(MissingJar(wanted))
    };
    pinned().map(jar).collect()
}

/// Fetches the jars into the cache on first need.
pub fn locate(cache: &Path, offline: bool) -> Result<Vec<PathBuf>> {
    if let Some(folder) = std::env::var_os(FOLDER_VARIABLE).filter(|folder| !folder.is_empty()) {
        let folder = std::path::absolute(folder).or_machine("find Hadoop's jars")?;
        return find(&folder).map_err(|MissingJar(jar)| {
            Error::machine(format!(
                "{FOLDER_VARIABLE} is {}, which has no {jar} jar; add it, or unset that",
                folder.display()
            ))
        });
    }
    let folder = cache.join("hadoop").join(VERSION);
    if find(&folder).is_err() {
        if offline {
            return Err(Error::machine(format!(
                "there is no `hadoop` on the PATH, and fetching its jars is turned off; run `parlab setup` once with \
                 a network, or set {FOLDER_VARIABLE}"
            )));
        }
        fetch(&folder)?;
    }
    find(&folder).map_err(|MissingJar(jar)| {
        Error::machine(format!("the {jar} jar has gone from {}; try again", folder.display()))
    })
}

/// Each jar appears whole, so that two commands may fetch at once.
fn fetch(folder: &Path) -> Result<()> {
    let maven = os::find_program("mvn").ok_or_else(|| {
        Error::machine(format!(
            "there is no `hadoop`, and no `mvn` to fetch its jars; install Maven (`apt install maven`, or `brew install \
             maven` on a Mac), or set {FOLDER_VARIABLE}"
        ))
    })?;
    terminal::note(&format!(
        "Fetching the jars of Hadoop {VERSION} with Maven, once: 50 MB into {}",
        folder.display()
    ));
    files::create_folder(folder)?;
    let download = private::temporary_folder_in(folder, ".tmp").or_machine("make room for the download")?;
    files::write(&download.path().join("pom.xml"), PROJECT)?;
    let failed = |why: &dyn std::fmt::Display| {
        Error::machine(format!(
            "fetching Hadoop's jars failed ({why}); check the network and Maven's settings, or set {FOLDER_VARIABLE}"
        ))
    };
    let output = Command::new(maven)
        .args(["--batch-mode", "--quiet", "dependency:copy", "-DoutputDirectory=."])
        .current_dir(download.path())
        .stdin(Stdio::null())
        .output()
        .map_err(|error| failed(&format!("mvn: {error}")))?;
    if !output.status.success() {
        let said = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        let cause = said.split_once("[ERROR] ").map_or(said.trim(), |(_, cause)| cause);
        return Err(failed(&cause.lines().next().unwrap_or_default()));
    }
    for (digest, name) in pinned() {
        let jar =
            fs::read(download.path().join(name)).map_err(|error| failed(&format!("{name}: {error}")))?;
        if hash::sha256(&jar) != digest {
            return Err(failed(&format!("{name} is not the jar that was published")));
        }
        files::write(&folder.join(name), jar)?;
    }
    Ok(())
}
