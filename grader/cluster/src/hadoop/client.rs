//! Submits a job through the user's `hadoop` or Hadoop's local runner, and waits for it.

use std::ffi::OsString;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use parlab_base::error::{OrMachine, Result};
use parlab_base::{files, os, terminal};

use super::java::{self, MAIN_CLASS};
use super::summary::Summary;
use super::task::{self, BUNDLE};
use super::{failure, jars};

const PROGRAM: &str = "parlab";
const JAR: &str = "parlab.jar";

/// These go before the user's properties.
const PROPERTIES: [&str; 4] = [
    // A map task's only output to sort is its histogram.
    "mapreduce.task.io.sort.mb=4",
    // Most of a task's memory is its native processes', where Hadoop would give Java four fifths.
    "mapreduce.job.heap.memory-mb.ratio=0.3",
    // With this, results appear only once the whole job has succeeded.
    "mapreduce.fileoutputcommitter.algorithm.version=1",
    // The reducer has little to fetch, and would keep a map task from its place while it waited.
    "mapreduce.job.reduce.slowstart.completedmaps=1",
];

/// The Hadoop that takes this machine's jobs.
pub struct Client {
    /// The user's own command, if there is one.
    program: Option<PathBuf>,
    class_path: OsString,
}

/// A job, ready to be submitted.
pub(super) struct JobSpec<'a> {
    pub folder: &'a Path,
    pub name: String,
    /// Absolute paths of this machine, or addresses.
    pub input: OsString,
    pub output: OsString,
    /// The arguments after [`task::COMMAND`], none of which holds a space.
    pub task_arguments: Vec<String>,
    /// Libraries that travel to the tasks.
    pub libraries: Vec<PathBuf>,
    /// Each `NAME=VALUE`.
    pub properties: &'a [String],
}

impl Client {
    /// With `local`, the user's own Hadoop is passed over.
    pub fn find(cache: &Path, offline: bool, local: bool) -> Result<Self> {
        java::tool("javac")?;
        if let Some(program) = java::find_program("hadoop", "HADOOP_HOME").filter(|_| !local) {
            let attempt = format!("ask {} for its class path; repair it, or pass --local", program.display());
            let printed = java::output_of(Command::new(&program).args(["classpath", "--glob"]), &attempt)?;
            return Ok(Self { program: Some(program), class_path: printed.trim().into() });
        }
        let class_path =
            std::env::join_paths(jars::locate(cache, offline)?).or_machine("name Hadoop's jars")?;
        Ok(Self { program: None, class_path })
    }

    /// The user's own `hadoop`, unless this is the local runner.
    pub fn program(&self) -> Option<&Path> {
        self.program.as_deref()
    }

    /// Whether the tasks are sure to run on this machine.
    pub fn is_local(&self) -> bool {
        self.program.is_none()
    }

    /// Runs the job to its end. Its folder must hold [`BUNDLE`].
    pub(super) fn submit(&self, job: &JobSpec, cache: &Path) -> Result<Summary> {
        files::write(&job.folder.join(JAR), java::build_jar(&self.class_path, cache)?)?;
        let program = std::env::current_exe().and_then(|program| fs::copy(program, job.folder.join(PROGRAM)));
        program.or_machine("copy this program for the job")?;
        let task = format!("./{PROGRAM} {} {}", task::COMMAND, job.task_arguments.join(" "));
        let mut properties =
            vec![format!("parlab.command={task}"), format!("mapreduce.job.name={}", job.name)];
        properties.extend(PROPERTIES.map(str::to_owned));
        let mut shipped = vec![PROGRAM.to_owned(), BUNDLE.to_owned()];
        for library in &job.libraries {
            // Hadoop would take some characters of the library's own path for a pattern or a separator.
            let name = library.file_name().unwrap_or_default();
            std::os::unix::fs::symlink(library, job.folder.join(name))
                .or_machine("gather the job's files")?;
            shipped.push(name.to_string_lossy().into_owned());
        }
        let mut command = match &self.program {
            Some(program) => {
                let mut command = Command::new(program);
                command.args(["jar", JAR]);
                command
            }
            None => {
                let mut command = java::tool("java")?;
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
                ]);
                command
            }
        };
        command.args([MAIN_CLASS, "-files", &shipped.join(",")]);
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
            Err(failure::explain(&summary, &text(&log)))
        }
    }
}
