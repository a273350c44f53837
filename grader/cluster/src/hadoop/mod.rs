//! Runs a solution as a MapReduce job, under the user's `hadoop` or Hadoop's own local runner.
//!
//! The job's folder holds this program, a bundle of the one solution, and a jar of the Java beside this file.
//! Hadoop ships all three to each task.

mod jars;
pub mod summary;
pub mod task;

use std::ffi::OsString;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use parlab_base::error::{Error, OrMachine, Result};
use parlab_base::{files, hash, os, terminal};
use summary::Summary;

pub const BUNDLE: &str = "job.bundle";
const PROGRAM: &str = "parlab";
const JAR: &str = "parlab.jar";
const MAIN_CLASS: &str = "ParlabJob";
const SOURCES: [(&str, &str); 3] = [
    ("ParlabJob.java", include_str!("ParlabJob.java")),
    ("PipeMapper.java", include_str!("PipeMapper.java")),
    ("TotalReducer.java", include_str!("TotalReducer.java")),
];

/// What submits a job.
pub struct Hadoop {
    /// The user's own command, if there is one.
    program: Option<PathBuf>,
    class_path: OsString,
}

/// A job, ready to be submitted.
pub struct Job<'a> {
    pub folder: &'a Path,
    pub name: String,
    /// Absolute paths of this machine, or addresses.
    pub input: OsString,
    pub output: OsString,
    /// The words after [`task::COMMAND`], none of which holds a space.
    pub task_arguments: Vec<String>,
    /// Each `NAME=VALUE`.
    pub properties: &'a [String],
}

/// A program in `$HOME_VARIABLE/bin`, or else on the PATH.
fn locate(name: &str, home_variable: &str) -> Option<PathBuf> {
    let home = std::env::var_os(home_variable).filter(|home| !home.is_empty());
    home.and_then(|home| os::find_program(Path::new(&home).join("bin").join(name)))
        .or_else(|| os::find_program(name))
}

fn java_tool(name: &str) -> Result<Command> {
    let advice = "install a JDK, version 17 or later (`apt install default-jdk-headless`), or set JAVA_HOME";
    locate(name, "JAVA_HOME")
        .map(Command::new)
        .ok_or_else(|| Error::machine(format!("there is no `{name}`; {advice}")))
}

/// What a quick command prints. `attempt` completes "cannot ...".
fn output_of(command: &mut Command, attempt: &str) -> Result<String> {
    let output = command.stdin(Stdio::null()).output().or_machine(attempt)?;
    if output.status.success() {
        return Ok(String::from_utf8_lossy(&output.stdout).into_owned());
    }
    let said: Vec<_> = String::from_utf8_lossy(&output.stderr).lines().take(12).map(str::to_owned).collect();
    Err(Error::machine(format!("cannot {attempt}:\n{}", said.join("\n"))))
}

impl Hadoop {
    /// With `local`, the user's own Hadoop is passed over.
    pub fn find(cache: &Path, offline: bool, local: bool) -> Result<Self> {
        java_tool("javac")?;
        if let Some(program) = locate("hadoop", "HADOOP_HOME").filter(|_| !local) {
            let attempt = format!("ask {} for its class path; repair it, or pass --local", program.display());
            let printed = output_of(Command::new(&program).args(["classpath", "--glob"]), &attempt)?;
            return Ok(Self { program: Some(program), class_path: printed.trim().into() });
        }
        let class_path =
            std::env::join_paths(jars::locate(cache, offline)?).or_machine("name Hadoop's jars")?;
        Ok(Self { program: None, class_path })
    }

    /// Whether the tasks are sure to run on this machine.
    pub fn is_local(&self) -> bool {
        self.program.is_none()
    }

    /// The Java is compiled against this Hadoop, once.
    fn jar(&self, cache: &Path) -> Result<Vec<u8>> {
        let class_path = self.class_path.to_string_lossy();
        let key = hash::key(&[&SOURCES.map(|(_, text)| text)[..], &[&class_path]].concat());
        let cached = cache.join("hadoop").join(format!("{key}.jar"));
        if let Ok(jar) = fs::read(&cached) {
            return Ok(jar);
        }
        terminal::progress("compiling the mapper and the reducer");
        let folder = tempfile::tempdir().or_machine("make a temporary folder")?;
        SOURCES.iter().try_for_each(|(name, text)| files::write(&folder.path().join(name), text))?;
        let mut javac = java_tool("javac")?;
        // A cluster's nodes may have an older Java than this machine.
        javac.args(["--release", "8", "-proc:none", "-nowarn"]).args(SOURCES.map(|(name, _)| name));
        javac.env("CLASSPATH", &self.class_path).current_dir(folder.path());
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

    /// Runs the job to its end. Its folder must hold [`BUNDLE`].
    pub fn submit(&self, job: &Job, cache: &Path) -> Result<Summary> {
        files::write(&job.folder.join(JAR), self.jar(cache)?)?;
        let program = std::env::current_exe().and_then(|program| fs::copy(program, job.folder.join(PROGRAM)));
        program.or_machine("copy this program for the job")?;
        let task = format!("./{PROGRAM} {} {}", task::COMMAND, job.task_arguments.join(" "));
        let mut properties =
            vec![format!("parlab.command={task}"), format!("mapreduce.job.name={}", job.name)];
        let mut command = match &self.program {
            Some(program) => {
                let mut command = Command::new(program);
                command.args(["jar", JAR]);
                command
            }
            None => {
                let mut command = java_tool("java")?;
                let mut class_path = self.class_path.clone();
                class_path.push(format!(":{JAR}"));
                command
                    .env("CLASSPATH", class_path)
                    .env("PARLAB_CACHE", cache)
                    .args(["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"]);
                let scratch = job.folder.display();
                properties.extend([
                    format!("hadoop.tmp.dir={scratch}/tmp"),
                    format!("mapreduce.jobtracker.staging.root.dir={scratch}/staging"),
                    "mapreduce.client.progressmonitor.pollinterval=100".to_owned(),
                    "mapreduce.task.io.sort.mb=4".to_owned(),
                ]);
                command
            }
        };
        command.args([MAIN_CLASS, "-files", &format!("{PROGRAM},{BUNDLE}")]);
        // Of two values for a property, Hadoop takes the later.
        command.args(properties.iter().chain(job.properties).flat_map(|property| ["-D", property]));
        command.args([&job.input, &job.output]).current_dir(job.folder).stdin(Stdio::null());

        // A cluster's client tells of its progress on stderr. The local runner has nothing to say until it fails.
        let log = job.folder.join("log.txt");
        if self.is_local() {
            let file = File::create(&log).or_machine("start the job")?;
            command.stdout(file.try_clone().or_machine("start the job")?).stderr(file);
            os::tether(&mut command);
            terminal::stage("running the job on Hadoop's local runner");
        } else {
            terminal::clear_progress();
            command.stdout(std::io::stderr());
        }
        let status = command.status().or_machine("start Hadoop")?;
        let text = |path: &Path| String::from_utf8_lossy(&fs::read(path).unwrap_or_default()).into_owned();
        let summary = text(&job.folder.join("summary.txt"));
        if status.success() {
            Ok(Summary::parse(&summary))
        } else {
            Err(summary::failure(&summary, &text(&log)))
        }
    }
}
