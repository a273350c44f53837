//! Finds the JDK's tools, and compiles the job's driver, mapper and reducer.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use parlab_base::error::{Error, OrMachine, Result};
use parlab_base::{files, hash, os, private, terminal};

pub const MAIN_CLASS: &str = "ParlabJob";
const SOURCES: [(&str, &str); 4] = [
    ("FailedAttempts.java", include_str!("FailedAttempts.java")),
    ("ParlabJob.java", include_str!("ParlabJob.java")),
    ("PipeMapper.java", include_str!("PipeMapper.java")),
    ("TotalReducer.java", include_str!("TotalReducer.java")),
];

/// A program in `$HOME_VARIABLE/bin`, or else on the PATH.
pub fn find_program(name: &str, home_variable: &str) -> Option<PathBuf> {
    let home = std::env::var_os(home_variable).filter(|home| !home.is_empty());
    home.and_then(|home| os::find_program(Path::new(&home).join("bin").join(name)))
        .or_else(|| os::find_program(name))
}

pub fn tool(name: &str) -> Result<Command> {
    let advice = "install a JDK, version 17 or later (`apt install default-jdk-headless`), or set JAVA_HOME";
    find_program(name, "JAVA_HOME")
        .map(Command::new)
        .ok_or_else(|| Error::machine(format!("there is no `{name}`; {advice}")))
}

/// What a quick command prints. `attempt` completes "cannot ...".
pub fn output_of(command: &mut Command, attempt: &str) -> Result<String> {
    let output = command.stdin(Stdio::null()).output().or_machine(attempt)?;
    if output.status.success() {
        return Ok(String::from_utf8_lossy(&output.stdout).into_owned());
    }
    let lines: Vec<_> = String::from_utf8_lossy(&output.stderr).lines().take(12).map(str::to_owned).collect();
    Err(Error::machine(format!("cannot {attempt}:\n{}", lines.join("\n"))))
}

/// The jar of [`SOURCES`]. It is compiled once for each Hadoop's `class_path`.
pub fn build_jar(class_path: &OsStr, cache: &Path) -> Result<Vec<u8>> {
    let key = hash::key(&[&SOURCES.map(|(_, text)| text)[..], &[&class_path.to_string_lossy()]].concat());
    let cached = cache.join("hadoop").join(format!("{key}.jar"));
    if let Ok(jar) = fs::read(&cached) {
        return Ok(jar);
    }
    terminal::progress("compiling the mapper and the reducer");
    let folder = private::temporary_folder().or_machine("make a temporary folder")?;
    SOURCES.iter().try_for_each(|(name, text)| files::write(&folder.path().join(name), text))?;
    let mut javac = tool("javac")?;
    // A cluster's nodes may have an older Java than this machine.
    javac.args(["--release", "8", "-proc:none", "-nowarn"]).args(SOURCES.map(|(name, _)| name));
    javac.env("CLASSPATH", class_path).current_dir(folder.path());
    output_of(&mut javac, "compile the mapper; the jars may need a newer JDK")?;
    let names = fs::read_dir(folder.path()).or_machine("read the classes")?.flatten();
    let classes = names.map(|entry| entry.file_name().to_string_lossy().into_owned());
    let read = |name: String| fs::read(folder.path().join(&name)).map(|bytes| (name, bytes));
    let classes: std::io::Result<Vec<_>> =
        classes.filter(|name| name.ends_with(".class")).map(read).collect();
    let jar = files::zip(classes.or_machine("read the classes")?)?;
    // Without a cache it is only compiled again.
    let _ = files::write(&cached, &jar);
    Ok(jar)
}
